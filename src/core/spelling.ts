import { closest } from "fastest-levenshtein";

/** A sentence that offers the valid spelling nearest to a wrong one. */
export function suggest(wrong: string, valid: readonly string[]): string {
  return valid.length ? `Did you mean "${closest(wrong.toLowerCase().slice(0, 100), valid)}"?` : "";
}
