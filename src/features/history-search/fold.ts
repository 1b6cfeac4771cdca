/** What it means for a text to hold a word: both are folded, and then one includes the other. */

/**
 * One spelling for all letter cases and Unicode forms. Accents count, but the Turkish İ and ı are both I.
 * It ends in upper case, which has no ß and no final sigma. The step through lower case is for ẞ.
 */
export const fold = (text: string): string =>
  text
    .toUpperCase()
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .replace(/I\u0307+/g, "I")
    .normalize("NFC");

/** The folded words of a query, longest first. */
export const wordsOf = (query: string): string[] =>
  [...new Set(fold(query).split(/\s+/))].filter(Boolean).sort((a, b) => b.length - a.length);

/** Folding changes lengths. This gives the place in a text that became the place `index` of its folded form. */
export function unfoldedIndex(text: string, index: number): number {
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fold(text.slice(0, middle)).length <= index) low = middle;
    else high = middle - 1;
  }
  return low;
}
