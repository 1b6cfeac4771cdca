import { closest, distance } from "fastest-levenshtein";

/** A sentence that offers the valid spelling nearest to a wrong one. */
export function suggest(wrong: string, valid: readonly string[]): string {
  return valid.length ? `Did you mean "${closest(wrong.toLowerCase().slice(0, 100), valid)}"?` : "";
}

/** The valid spelling that a word differs from by one typo, if there is one. */
export function nearMiss(word: string, valid: readonly string[]): string | undefined {
  return valid.find((each) => distance(word, each) <= (each.length > 6 || hasSameLetters(word, each) ? 2 : 1));
}

/** Two swapped letters are one slip, although they count as two changes. */
const hasSameLetters = (a: string, b: string): boolean => [...a].sort().join("") === [...b].sort().join("");
