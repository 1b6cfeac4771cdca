/** Searches a whole log, newest first, in flat memory. It scans raw bytes, and parses only the lines that may match. */

import { spoken } from "../../context/dialogue.ts";
import type { Entry } from "../../core/entries.ts";
import { blocksBackward, type Line, parseLine, type Range } from "../../store/log-reader.ts";
import { outlastsRedo } from "../../store/log-turns.ts";
import { excerpt, fold, unfoldedIndex, wordsOf } from "./fold.ts";
import { type Probe, probeFor, type RawText, rawText } from "./probe.ts";
import { locate, middlesOf, NOTE_MARK, type SavedMatch, searchMiddle } from "./saved-text.ts";

/** A session's log, and the folder of its saved input and output. */
export interface SearchedFiles {
  log: string;
  output: string;
}

export interface Hit extends Line {
  entry: Entry;
  who: string;
  text: string;
  /** Where the longest word is in the folded text. Absent unless the text itself holds every word. */
  index?: number;
  /** A match in what was left out of the entry and saved. */
  saved?: SavedMatch;
  /** The turns that were undone, as far back as the search has come. */
  undone: ReadonlySet<string>;
}

const NEWLINE = 10;
/** What the line of an undo or a redo holds. */
const UNDO_MARKS = ['undo"', 'redo"'];
const MS_BETWEEN_PAUSES = 30;
const LONGEST_SAVED_EXCERPT = 2000;

/** Yields the entries that hold every word of the query, in their own text or in what was saved of them. */
export async function* searchLog(
  files: SearchedFiles,
  query: string,
  { signal, ...range }: Range & { signal?: AbortSignal } = {},
): AsyncGenerator<Hit> {
  const words = wordsOf(query);
  const probes = new Map(words.map((word) => [word, probeFor(word)]));
  const undone = new Set<string>();
  const holds = outlastsRedo();
  const pause = pauser(signal);
  for (const { bytes, offset } of words.length ? blocksBackward(files.log, range) : []) {
    const { undos, candidates } = linesToParse(bytes, [...probes.values()]);
    const entryAt = (start: number) => parseLine(bytes.toString("utf8", start, lineEnd(bytes, start)));
    for (const entry of undos.map(entryAt)) {
      if (typeof entry === "object" && holds(entry) && entry.kind === "exclude" && entry.reason === "undo")
        undone.add(entry.turn);
    }
    for (const start of candidates) {
      const entry = entryAt(start);
      const said = typeof entry === "object" && searchedText(entry);
      if (!said) continue;
      const inSaved = new Map<string, SavedMatch>();
      const isGuarded = entry.kind === "user" || entry.kind === "tool_result";
      for (const middle of isGuarded ? middlesOf(said.text, files.output) : []) {
        searchMiddle(middle, probes, inSaved);
        await pause();
      }
      const folded = fold(said.text);
      const missing = words.filter((word) => !folded.includes(word));
      if (!missing.every((word) => inSaved.has(word))) continue;
      const index = missing.length ? undefined : folded.indexOf(words[0] ?? "");
      const saved = [...missing, ...words].map((word) => inSaved.get(word)).find(Boolean);
      yield { entry, offset: offset + start, ...said, index, saved, undone };
    }
    await pause();
  }
}

/** About `length` characters around the match in an entry's own text. */
export const ownExcerpt = ({ text, index = 0 }: Hit, length: number): string =>
  excerpt(text, text.length > length ? unfoldedIndex(text, index) : 0, length);

/** The file and line of a match in saved text, and about `length` characters around it. */
export function savedExcerpt(match: SavedMatch, length: number): { path: string; line: number; text: string } {
  const { text, at, line } = locate(match);
  return { path: match.path, line, text: excerpt(text, at, Math.min(length, LONGEST_SAVED_EXCERPT)) };
}

/** The arguments of a call are JSON. They are searched for what they say, however the model escaped it. */
export function searchedText(entry: Entry): ReturnType<typeof spoken> {
  const said = spoken(entry);
  if (!said || entry.kind !== "tool_call") return said;
  const text = said.text.replace(/\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g, (escaped) => JSON.parse(`"${escaped}"`));
  return { ...said, text };
}

/** Lets the rest of the program run now and then, so that a long search can be interrupted. */
function pauser(signal?: AbortSignal): () => Promise<void> {
  let last = Date.now();
  return async () => {
    if (Date.now() - last < MS_BETWEEN_PAUSES) return;
    await new Promise(setImmediate);
    signal?.throwIfAborted();
    last = Date.now();
  };
}

/** Line starts: of each undo and, last first, of each line that may hold every word or refer to a saved file. */
function linesToParse(bytes: Buffer, probes: Probe[]): { undos: number[]; candidates: number[] } {
  const raw = rawText(bytes);
  // Every note has an ellipsis, which is much faster to rule out.
  const notes = raw.hasEscapes || bytes.includes("… ") ? linesWith(raw, NOTE_MARK) : [];
  const patterns = probes.map((probe) => probe(raw));
  const starts = new Set([...linesWithAll(raw, patterns), ...notes]);
  return {
    undos: [...new Set(UNDO_MARKS.flatMap((mark) => linesWith(raw, mark)))].sort((a, b) => b - a),
    candidates: [...starts].sort((a, b) => b - a),
  };
}

const lineEnd = (bytes: Buffer, at: number): number => bytes.indexOf(NEWLINE, at) + 1 || bytes.length;

/** The starts of the lines that hold a mark. */
function linesWith({ text }: RawText, mark: string): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, text.indexOf("\n", at) + 1 || text.length))
    starts.push(text.lastIndexOf("\n", at) + 1);
  return starts;
}

/** The starts of the lines in which every pattern matches. The patterns leapfrog, so the rarest sets the pace. */
function linesWithAll({ text }: RawText, patterns: RegExp[]): number[] {
  const starts: number[] = [];
  for (let start = 0, index = 0, agreeing = 0; start < text.length; index = (index + 1) % patterns.length) {
    const pattern = patterns[index] as RegExp;
    pattern.lastIndex = start;
    const at = pattern.exec(text)?.index;
    if (at === undefined) break;
    const lineStart = at === start ? start : text.lastIndexOf("\n", at - 1) + 1;
    agreeing = lineStart === start ? agreeing + 1 : 1;
    start = lineStart;
    if (agreeing < patterns.length) continue;
    starts.push(start);
    [start, agreeing] = [text.indexOf("\n", at) + 1 || text.length, 0];
  }
  return starts;
}
