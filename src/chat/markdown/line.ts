/** Renders one line of prose: a heading, a list item, a quote or a part of a paragraph. */
import { wrap } from "../cells.ts";
import type { Theme } from "../theme.ts";
import { renderInline } from "./inline.ts";
import { lex } from "./lexer.ts";

/** A paragraph longer than this is broken, so that no step works on more. */
export const LONGEST_LINE = 2000;
const PIECE = new RegExp(`.{1,${LONGEST_LINE}}(?: |$)|.{1,${LONGEST_LINE}}`, "gsu");

/** A long line in pieces that end between words. */
export const piecesOf = (line: string): string[] => line.match(PIECE) ?? [];

/** The rows of one line. */
export function renderLine(line: string, width: number, theme: Theme): string[] {
  if ([...line].length > LONGEST_LINE + 1)
    return piecesOf(line).flatMap((piece) => renderLine(piece.trimEnd(), width, theme));
  let lead = " ".repeat(Math.min(line.search(/\S|$/), width >> 1));
  let hang = lead;
  let [token] = lex(line.trim());
  while ((token?.type === "blockquote" || token?.type === "list") && hang.length < width) {
    const item = token.type === "list" ? token.items[0] : undefined;
    const marker = token.type === "list" ? (token.ordered ? `${token.start}. ` : "• ") : "│ ";
    lead += item ? theme.accent(marker) : theme.dim(marker);
    hang += item ? " ".repeat(marker.length) : theme.dim(marker);
    if (item?.task) lead += item.checked ? "[x] " : "[ ] ";
    [token] = lex(item?.text ?? (token.type === "blockquote" ? token.text : ""));
  }
  if (!token) return [lead.trimEnd()];
  if (token.type === "hr") return [theme.dim("─".repeat(Math.min(width, 40)))];
  if (token.type !== "heading")
    return wrap(token.type === "paragraph" ? renderInline(token.tokens, theme) : token.raw, width, lead, hang);
  const title = theme.bold(renderInline(token.tokens, theme));
  return wrap(theme.hasColour ? (token.depth <= 2 ? theme.accent(title) : title) : token.raw, width, lead, hang);
}
