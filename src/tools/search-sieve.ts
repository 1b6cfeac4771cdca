/** Rules out most files by their bytes, because decoding them costs more than reading them. */
import { REDACTED } from "../core/secrets.ts";

/** One piece of a regular expression: an escape, a class, a count, or a single character. */
const PIECE = /\\(?:[xuck\d][\w<>$]*|.)|\[(?:\\.|[^\]\\])*\]|\{\d+,?\d*\}|./gs;
/** ASCII that stands for itself. Brackets are left out, so that no word can lie partly in a "[redacted]". */
const PLAIN = /^(?:[\w !"#%&',/:;<=>@`~-]|\\[.*+?(){}|^$/\\-])$/;
const SHORTEST_WORD = 2;

/** A test that is false only for bytes whose text cannot match. */
export function sieveFor({ source, ignoreCase }: RegExp): (bytes: Buffer) => boolean {
  const words = neededWords(source);
  // A word of the mask is not in the bytes, but does match the masked text.
  if (words.some((word) => word.length < SHORTEST_WORD || REDACTED.includes(word.toLowerCase()))) return () => true;
  const needles = words.map((word) => Buffer.from(word));
  const anyCase = new RegExp(words.map((word) => word.replace(/\W/g, "\\$&")).join("|"), "i");
  const hasWord = (bytes: Buffer): boolean =>
    ignoreCase ? anyCase.test(bytes.toString("latin1")) : needles.some((needle) => bytes.includes(needle));
  // In UTF-16, zeros stand between the letters.
  return (bytes) => hasWord(bytes) || bytes.includes(0);
}

/** For each alternative, the longest run of plain characters that every match holds. Groups are passed over. */
function neededWords(source: string): string[] {
  const words: string[] = [];
  let [longest, run, depth] = ["", "", 0];
  for (const piece of [...(source.match(PIECE) ?? []), "|"]) {
    if (!depth && PLAIN.test(piece)) {
      run += piece.at(-1);
      continue;
    }
    if (/^[*?{]/.test(piece)) run = run.slice(0, -1);
    if (run.length > longest.length) longest = run;
    run = "";
    depth += Number(piece === "(") - Number(piece === ")");
    if (piece !== "|" || depth) continue;
    words.push(longest);
    longest = "";
  }
  return words;
}
