/** Colours a code block while it streams. Lines are never broken or padded, so that they copy cleanly. */

import type { Paint } from "../../print/style.ts";
import type { Theme } from "../terminal/theme.ts";
import { ENTITIES } from "./inline.ts";

type Highlighter = typeof import("./languages.ts");
let highlighter: Highlighter | undefined;

/** Makes colouring available. Until it resolves, code is shown plain. */
export async function loadLanguages(): Promise<void> {
  highlighter ??= await import("./languages.ts");
}

const MOST_CONTEXT_LINES = 80;
const LONGEST_COLOURED_LINE = 2000;

function paintFor(scope: string, theme: Theme): Paint | undefined {
  if (/comment|meta/.test(scope)) return theme.dim;
  if (/keyword|selector-tag|name\b/.test(scope)) return theme.keyword;
  if (/string|regexp|addition/.test(scope)) return theme.good;
  if (/number|literal|symbol/.test(scope)) return theme.literal;
  if (/title|section|type/.test(scope)) return theme.title;
  if (/attr|built_in|variable/.test(scope)) return theme.accent;
  return /deletion/.test(scope) ? theme.bad : undefined;
}

/**
 * A function that colours the next lines of one block.
 * It keeps the lines of a comment or string that is still open.
 */
export function codeColourer(language: string, theme: Theme): (lines: string[]) => string[] {
  let context: string[] = [];
  return (lines) => {
    const all = [...context, ...lines];
    const isWorthIt = theme.hasColour && all.every((line) => line.length <= LONGEST_COLOURED_LINE);
    const spans = isWorthIt ? highlighter?.toSpans(`${all.join("\n")}\n`, language) : undefined;
    if (!spans) return lines;
    const open: (Paint | undefined)[] = [];
    const painted = [""];
    let firstOpenLine = 0;
    for (const [, scope, closes, newline, text] of spans.matchAll(
      /<span class="([^"]*)">|(<\/span>)|(\n)|([^<\n]+)/g,
    )) {
      if (scope !== undefined) open.push(paintFor(scope, theme));
      if (closes) open.pop();
      if (newline && !open.length) firstOpenLine = painted.length;
      if (newline) painted.push("");
      const plain = text?.replace(/&[^;]+;/g, (entity) => ENTITIES[entity] ?? entity);
      if (plain) painted[painted.length - 1] += open.at(-1)?.(plain) ?? plain;
    }
    context = all.slice(firstOpenLine).slice(-MOST_CONTEXT_LINES);
    return painted.slice(all.length - lines.length, all.length);
  };
}
