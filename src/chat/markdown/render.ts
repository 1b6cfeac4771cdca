/** How each block looks. */
import { widthOf, wrap } from "../terminal/cells.ts";
import type { Theme } from "../terminal/theme.ts";
import type { Block, Container } from "./blocks.ts";
import { renderInline } from "./inline.ts";
import { lexBlocks, lexInline, type References, withPipes } from "./lexer.ts";
import { renderTable } from "./table.ts";

export interface Style {
  width: number;
  theme: Theme;
  references: References;
}

/** What stands before a block's first row, before its other rows, and on an empty row above it. */
export function marginsOf({ containers, inherited }: Block, { width, theme }: Style) {
  const markOf = ({ kind, number }: Container): string =>
    kind === "quote" ? `${theme.dim("│")} ` : `${theme.accent(number === undefined ? "•" : `${number}.`)} `;
  const shown = containers.slice(0, Math.max(1, width / 6));
  const hangs = shown.map((each) => (each.kind === "quote" ? markOf(each) : " ".repeat(widthOf(markOf(each)))));
  const above = hangs.slice(0, inherited).join("");
  return { lead: above + shown.slice(inherited).map(markOf).join(""), hang: hangs.join(""), gap: above.trimEnd() };
}

/** The rows of any block but fenced code, which is shown as it arrives. */
export function renderBlock(block: Block, style: Style): string[] {
  const { lead, hang } = marginsOf(block, style);
  const rows = contentRows(block, { ...style, width: Math.max(8, style.width - widthOf(lead)) });
  return rows.map((row, index) => ((index ? hang : lead) + row).trimEnd());
}

function contentRows({ kind, token, source }: Block, style: Style): string[] {
  const { width, theme, references } = style;
  const inline = (text: string): string => withPipes(renderInline(lexInline(text, references), theme));
  const wrapped = (text: string): string[] => text.split("\n").flatMap((line) => wrap(line.trim(), width));
  if (kind === "rule") return [theme.dim("─".repeat(Math.min(width, 40)))];
  if (kind === "verbatim") return source.map(withPipes);
  if (token.type === "def")
    return references.used.has(token.tag) ? [] : wrapped(withPipes(source.join("\n"))).map(theme.dim);
  if (token.type === "heading") {
    const title = inline(token.text).replaceAll("\n", " ");
    if (!theme.hasColour) return wrapped(`${"#".repeat(token.depth)} ${title}`);
    return wrapped(token.depth <= 2 ? theme.accent(theme.bold(title)) : theme.bold(title));
  }
  if (kind !== "table") return wrapped(inline("text" in token ? token.text : token.raw));
  // The parser drops the cells of a row that is longer than the header.
  const [table, ...rest] = lexBlocks(source.join("\n"));
  const cellsIn = (row: string): number => row.replace(/^\s*\||\|\s*$/g, "").split(/(?<!\\)\|/).length;
  const isWhole = table?.type === "table" && !rest.length && source.every((row) => cellsIn(row) <= table.header.length);
  return isWhole ? renderTable(table, inline, width, theme) : source.flatMap((row) => wrapped(inline(row)));
}
