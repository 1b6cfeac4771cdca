/** The text around a match. */
import { unfoldedIndex } from "./fold.ts";
import { locate, type SavedMatch } from "./saved-text.ts";
import type { Hit } from "./search.ts";

const LONGEST_SAVED_EXCERPT = 2000;

/** About `length` characters around the match in an entry's own text. */
export const ownExcerpt = ({ text, index = 0 }: Hit, length: number): string =>
  excerpt(text, text.length > length ? unfoldedIndex(text, index) : 0, length);

/** The file and line of a match in saved text, and about `length` characters around it. */
export function savedExcerpt(match: SavedMatch, length: number): { path: string; line: number; text: string } {
  const { text, at, line } = locate(match);
  return { path: match.path, line, text: excerpt(text, at, Math.min(length, LONGEST_SAVED_EXCERPT)) };
}

/** About `length` characters of a text around the place `at`, with later lines indented. */
function excerpt(text: string, at: number, length: number): string {
  const from = Math.max(0, Math.min(at - length / 3, text.length - length));
  const to = from + length;
  const part = text.slice(from, to).trim().replace(/\r?\n/g, "\n  ");
  return `${from ? "…" : ""}${part}${to < text.length ? "…" : ""}`.toWellFormed();
}
