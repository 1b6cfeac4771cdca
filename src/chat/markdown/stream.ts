/** Renders Markdown as it arrives, a line at a time, so that a finished line goes to the scrollback once and for good. */
import { Lexer, type MarkedToken } from "marked";
import { inert } from "../../core/text.ts";
import { fit, wrap } from "../cells.ts";
import type { Theme } from "../theme.ts";
import { codeColourer } from "./code.ts";
import { renderInline } from "./inline.ts";
import { renderTable } from "./table.ts";

export interface MarkdownStream {
  /** Adds text, and gives the rows that are now final. */
  push(text: string, width: number): string[];
  /** The rows that may still change. */
  preview(width: number): string[];
  /** The last rows. */
  end(width: number): string[];
}

/** A paragraph longer than this is broken, so that no step works on more. */
const LONGEST_LINE = 2000;
const PREVIEWED_TABLE_ROWS = 8;
const FENCE = /^(\s*)(?:[-*+] |\d+[.)] )?(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#-]*)/;

interface Fence {
  closer: RegExp;
  indent: RegExp;
  colour(lines: string[]): string[];
  lines: string[];
}

/** A renderer for one message. Whatever the text holds, it cannot drive the terminal. */
export function markdownStream(theme: Theme): MarkdownStream {
  let partial = "";
  let table: string[] = [];
  let fence: Fence | undefined;

  const takeCode = (): string[] => (fence?.lines.length ? fence.colour(fence.lines.splice(0)) : []);

  function takeTable(width: number): string[] {
    const rows = renderTableLines(table, width, theme);
    table = [];
    return rows;
  }

  function takeLine(line: string, width: number): string[] {
    if (fence?.closer.test(line)) {
      const rows = [...takeCode(), theme.dim("```")];
      fence = undefined;
      return rows;
    }
    if (fence) {
      fence.lines.push(line.replace(fence.indent, ""));
      return [];
    }
    if (line.trimStart().startsWith("|") || (line.includes("|") && table.length)) {
      table.push(line.trim());
      return [];
    }
    const [, indent = "", marker, language = ""] = FENCE.exec(line) ?? [];
    if (!marker) return [...takeTable(width), ...renderLine(line, width, theme)];
    const closer = new RegExp(`^ {0,${indent.length + 3}}${marker}${marker[0]}*\\s*$`);
    fence = { closer, indent: new RegExp(`^ {0,${indent.length}}`), colour: codeColourer(language, theme), lines: [] };
    return [...takeTable(width), theme.dim(`\`\`\`${language}`)];
  }

  function push(text: string, width: number): string[] {
    const [first = "", ...others] = text.split("\n");
    const lines = [partial + first, ...others];
    partial = lines.pop() ?? "";
    const rows = lines.flatMap((line) => takeLine(inert(line.replace(/\r$/, "")), width));
    if (!fence && partial.length > LONGEST_LINE) {
      const pieces = piecesOf(partial);
      partial = pieces.pop() ?? "";
      rows.push(...pieces.flatMap((piece) => takeLine(inert(piece), width)));
    }
    return rows.concat(takeCode());
  }

  return {
    push,
    preview(width) {
      const line = inert(partial.slice(0, LONGEST_LINE));
      const held = table.slice(-PREVIEWED_TABLE_ROWS).map((row) => theme.dim(fit(row, width)));
      if (!line) return held;
      return [...held, ...(fence || table.length ? [fit(line, width)] : renderLine(line, width, theme))];
    },
    end: (width) => [...(partial ? push("\n", width) : []), ...takeTable(width)],
  };
}

/** A whole message as rows. */
export function renderMarkdown(text: string, width: number, theme: Theme): string[] {
  const stream = markdownStream(theme);
  return stream.push(text.trim(), width).concat(stream.end(width));
}

const PIECE = new RegExp(`.{1,${LONGEST_LINE}}(?: |$)|.{1,${LONGEST_LINE}}`, "gsu");
const piecesOf = (line: string): string[] => line.match(PIECE) ?? [];

function renderTableLines(lines: string[], width: number, theme: Theme): string[] {
  if (!lines.length) return [];
  const [token, ...rest] = Lexer.lex(lines.join("\n")) as MarkedToken[];
  return token?.type === "table" && !rest.length
    ? renderTable(token, width, theme)
    : lines.flatMap((line) => renderLine(line, width, theme));
}

function renderLine(line: string, width: number, theme: Theme): string[] {
  if (line.length > LONGEST_LINE + 1)
    return piecesOf(line).flatMap((piece) => renderLine(piece.trimEnd(), width, theme));
  const text = line.trim();
  let lead = " ".repeat(Math.min(line.search(/\S|$/), width >> 1));
  let hang = lead;
  let [token] = Lexer.lex(text) as MarkedToken[];
  for (; (token?.type === "blockquote" || token?.type === "list") && hang.length < width; ) {
    const item = token.type === "list" ? token.items[0] : undefined;
    const marker = token.type === "list" ? (token.ordered ? `${token.start}. ` : "• ") : "│ ";
    lead += item ? theme.accent(marker) : theme.dim(marker);
    hang += item ? " ".repeat(marker.length) : theme.dim(marker);
    if (item?.task) lead += item.checked ? "[x] " : "[ ] ";
    [token] = Lexer.lex(item?.text ?? (token.type === "blockquote" ? token.text : "")) as MarkedToken[];
  }
  if (!token) return [lead.trimEnd()];
  if (token.type === "hr") return [theme.dim("─".repeat(Math.min(width, 40)))];
  if (token.type !== "heading")
    return wrap(token.type === "paragraph" ? renderInline(token.tokens, theme) : token.raw, width, lead, hang);
  const title = theme.bold(renderInline(token.tokens, theme));
  return wrap(theme.hasColour ? (token.depth <= 2 ? theme.accent(title) : title) : token.raw, width, lead, hang);
}
