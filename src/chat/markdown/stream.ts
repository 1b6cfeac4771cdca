/**
 * Renders Markdown as it arrives, a line at a time, so that a finished line
 * goes to the scrollback once and for good.
 */
import { inert } from "../../core/text.ts";
import { fit } from "../cells.ts";
import type { Theme } from "../theme.ts";
import { codeColourer } from "./code.ts";
import { lex } from "./lexer.ts";
import { LONGEST_LINE, piecesOf, renderLine } from "./line.ts";
import { renderTable } from "./table.ts";

export interface MarkdownStream {
  /** Adds text, and gives the rows that are now final. */
  push(text: string, width: number): string[];
  /** The rows that may still change. */
  preview(width: number): string[];
  /** The last rows. */
  end(width: number): string[];
}

const PREVIEWED_TABLE_ROWS = 8;
const FENCE = /^((?:\s*>)* *)((?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#-]*)/;
const LIST_ITEM = /^\s*([-*+]|\d+[.)]) /;
const MATHS_FENCE = /^\s*(\$\$|\\\[|\\\])\s*$/;

interface Fence {
  closer: RegExp;
  /** The quote marks and indent that its lines start with. */
  margin: RegExp;
  colour(lines: string[]): string[];
  lines: string[];
}

/** A renderer for one message. Whatever the text holds, it cannot drive the terminal. */
export function markdownStream(theme: Theme): MarkdownStream {
  let partial = "";
  /** Lines that cannot be shown until the next is known: a table, or the start of bold text that goes on. */
  let held: string[] = [];
  let fence: Fence | undefined;
  let block: "none" | "prose" | "list" | "maths" = "none";

  const takeCode = (): string[] => (fence?.lines.length ? fence.colour(fence.lines.splice(0)) : []);

  function takeHeld(width: number): string[] {
    const rows = renderHeld(held, width, theme);
    held = [];
    return rows;
  }

  function takeFenced(open: Fence, line: string): string[] {
    const code = line.replace(open.margin, "");
    if (!open.closer.test(code)) {
      open.lines.push(code);
      return [];
    }
    const rows = [...takeCode(), theme.dim("```")];
    fence = undefined;
    return rows;
  }

  function takeLine(line: string, width: number): string[] {
    if (fence) return takeFenced(fence, line);
    const [, indent = "", item = "", marker, language = ""] = FENCE.exec(line) ?? [];
    if (marker) {
      const margin = new RegExp(`^[ ${indent.includes(">") ? ">" : ""}]{0,${(indent + item).length}}`);
      fence = {
        margin,
        closer: new RegExp(`^ {0,3}${marker}${marker[0]}*\\s*$`),
        colour: codeColourer(language, theme),
        lines: [],
      };
      return [...takeHeld(width), item + theme.dim(`\`\`\`${language}`)];
    }
    if (MATHS_FENCE.test(line)) block = block === "maths" ? "none" : "maths";
    const isIndentedCode = block === "none" && /^( {4}|\t)/.test(line);
    if (block === "maths" || MATHS_FENCE.test(line) || isIndentedCode) return [...takeHeld(width), line];
    if (LIST_ITEM.test(line)) block = "list";
    else if (/^\S/.test(line)) block = "prose";
    else if (block === "prose" && !line.trim()) block = "none";

    if (isTableRow(line)) return [...(isTableRow(held[0] ?? "|") ? [] : takeHeld(width)), ...hold(line)];
    const [start = ""] = held;
    if (hasOpenBold(start) && !isTableRow(start) && hasOpenBold(line) && !LIST_ITEM.test(line)) {
      held = [];
      return renderLine(`${start} ${line.trim()}`, width, theme);
    }
    return [...takeHeld(width), ...(hasOpenBold(line) ? hold(line) : renderLine(line, width, theme))];
  }

  function hold(line: string): string[] {
    held.push(line);
    return [];
  }

  function push(text: string, width: number): string[] {
    const [first = "", ...others] = text.split("\n");
    const lines = [partial + first, ...others];
    partial = lines.pop() ?? "";
    if (!fence && !lines.length && partial.length > LONGEST_LINE) {
      lines.push(...piecesOf(partial));
      partial = lines.pop() ?? "";
    }
    return lines.flatMap((line) => takeLine(inert(line.replace(/\r$/, "")), width)).concat(takeCode());
  }

  return {
    push,
    preview(width) {
      const line = inert(partial.slice(0, LONGEST_LINE));
      const rows = renderHeld([...held.slice(0, 2), ...held.slice(2).slice(-PREVIEWED_TABLE_ROWS)], width, theme);
      if (!line || (held.length > 1 && isTableRow(line))) return rows;
      return [...rows, ...(fence ? [fit(line, width)] : renderLine(line, width, theme))];
    },
    end: (width) => [...(partial ? push("\n", width) : []), ...takeHeld(width)],
  };
}

/** A whole message as rows. */
export function renderMarkdown(text: string, width: number, theme: Theme): string[] {
  const stream = markdownStream(theme);
  return stream.push(text.replace(/^\s*\n/, "").trimEnd(), width).concat(stream.end(width));
}

const withoutCode = (line: string): string => line.replace(/`[^`]*`/g, "");
const isTableRow = (line: string): boolean => /^\s*\||[\s-]\|/.test(withoutCode(line));
const hasOpenBold = (line: string): boolean => withoutCode(line).split("**").length % 2 === 0;

/** A table if the lines make one that loses no cell, and otherwise each by itself. */
function renderHeld(lines: string[], width: number, theme: Theme): string[] {
  const rows = lines.map((line) => line.trim().replace(/`[^`]*`/g, (code) => code.replace(/\\?\|/g, "\\|")));
  const [token, ...rest] = lines.length > 1 ? lex(rows.join("\n")) : [];
  const cellsIn = (row: string): number => row.replace(/^\||\|$/g, "").split(/(?<!\\)\|/).length;
  const isTable = token?.type === "table" && !rest.length && rows.every((row) => cellsIn(row) <= token.header.length);
  return isTable ? renderTable(token, width, theme) : lines.flatMap((line) => renderLine(line, width, theme));
}
