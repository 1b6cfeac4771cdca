/** Searches what the overflow guard left out of an entry and saved in the session's output folder, in flat memory. */
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../../core/errors.ts";
import { readRange } from "../../store/read.ts";
import { fold, unfoldedIndex } from "./fold.ts";
import type { Probe } from "./probe.ts";
import { PIECE_BYTES, rawText } from "./raw-text.ts";

/** Words that every overflow note has. Stored logs hold this wording, so it must always be understood. */
export const NOTE_MARK = / bytes left out\. The output is /g;
/** Only the base name is taken, so a moved session works and no text in a log can name a file elsewhere. */
const NOTE =
  /\[… (\d+) bytes left out\. The output is (\d+) bytes in all\. .{0,4200}?[/\\](\d{14}-[0-9a-z]{9}\.txt) for read_file\.\]/g;

const NEWLINE = 10;
/** How much of each end of a saved file is compared with what its entry shows. */
const MOST_SHOWN_BYTES = 256 * 1024;
/** A match this near the end of a piece is left to the next, which shows what follows it. */
const MARGIN_CHARACTERS = 1024;
const MOST_BYTES_PER_CHARACTER = 12;
const LANDMARK_CHARACTERS = 200;

/** The bytes of a saved file that its entry does not show. */
interface Middle {
  path: string;
  from: number;
  to: number;
}

/** A word in a saved file. `index` is its place in the folded text of the piece from `from` to `to`. */
export interface SavedMatch extends Middle {
  index: number;
}

/** Old files are removed as new ones are saved, so one can go at any time. It then reads as empty. */
const readPart: typeof readRange = (...range) => unlessMissing(() => readRange(...range)) ?? Buffer.alloc(0);

/** The middles that the notes in a text refer to, of the files that still exist. */
export function* middlesOf(text: string, folder: string): Generator<Middle> {
  for (const { 0: note, 1: omitted, 2: total, 3: name = "", index } of text.matchAll(NOTE)) {
    const path = join(folder, name);
    const stats = unlessMissing(() => lstatSync(path));
    if (!stats?.isFile()) continue;
    // The note does not say where the cuts were, so the text on each side of it is looked up in the file's two ends.
    // Text that repeats can only make the middle too wide.
    const shown = Math.max(0, Math.min(Number(total) - Number(omitted), stats.size, MOST_SHOWN_BYTES));
    const [head, tail] = [readPart(path, 0, shown), readPart(path, stats.size - shown, stats.size)];
    const after = index + note.length + 1;
    const starts = withEitherLineEnd(text.slice(Math.max(0, index - LANDMARK_CHARACTERS), index - 1))
      .map((landmark) => head.indexOf(landmark))
      .filter((at) => at >= 0);
    const ends = withEitherLineEnd(text.slice(after, after + LANDMARK_CHARACTERS))
      .filter((landmark) => tail.includes(landmark))
      .map((landmark) => stats.size - shown + tail.lastIndexOf(landmark) + landmark.length);
    yield { path, from: starts.length ? Math.min(...starts) : 0, to: ends.length ? Math.max(...ends) : stats.size };
  }
}

/** Input is shown with plain line ends, and saved as it came. */
const withEitherLineEnd = (text: string): Buffer[] =>
  [text, text.replaceAll("\n", "\r\n")].map((each) => Buffer.from(each));

/** For each word that is not yet in `found`, adds its first match in the middle. */
export function searchMiddle(
  { path, from: start, to: end }: Middle,
  probes: ReadonlyMap<string, Probe>,
  found: Map<string, SavedMatch>,
): void {
  const longest = Math.max(...[...probes.keys()].map(({ length }) => length));
  const overlap = (longest + MARGIN_CHARACTERS) * MOST_BYTES_PER_CHARACTER;
  const buffer = Buffer.allocUnsafe(PIECE_BYTES + overlap);
  for (let from = start, to = start; to < end && found.size < probes.size; from += PIECE_BYTES) {
    to = Math.min(end, from + buffer.length);
    const bytes = readPart(path, from, to, buffer);
    const raw = rawText(bytes);
    let folded: string | undefined;
    for (const [word, probe] of probes) {
      if (found.has(word) || raw.text.search(probe(raw)) < 0) continue;
      folded ??= fold(bytes.toString());
      const index = folded.indexOf(word);
      if (index >= 0 && (to === end || index + word.length + MARGIN_CHARACTERS <= folded.length))
        found.set(word, { path, from, to, index });
    }
  }
}

/** The text around a match, its place in that text, and its line in the file. */
export function locate({ path, from, to, index }: SavedMatch): { text: string; at: number; line: number } {
  const buffer = Buffer.allocUnsafe(PIECE_BYTES);
  let line = 1;
  for (let start = 0; start < from; start += PIECE_BYTES) {
    const bytes = readPart(path, start, Math.min(from, start + PIECE_BYTES), buffer);
    for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) line++;
  }
  const text = readPart(path, from, to).toString();
  const at = unfoldedIndex(text, index);
  return { text, at, line: line + text.slice(0, at).split("\n").length - 1 };
}
