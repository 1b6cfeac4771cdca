/** Searches a whole log, newest first, in flat memory. It scans raw bytes, and parses only the lines that may match. */

import { spoken } from "../../context/dialogue.ts";
import type { Entry } from "../../core/entries.ts";
import { blocksBackward, type Line, parseLine, type Range } from "../../store/log-reader.ts";
import { outlastsRedo } from "../../store/log-turns.ts";
import { fold, wordsOf } from "./fold.ts";
import { type Probe, probeFor } from "./probe.ts";
import { lineEnd, linesMatching, piecesBackward, type RawText, rawText } from "./raw-text.ts";
import { middlesOf, NOTE_MARK, type SavedMatch, searchMiddle } from "./saved-text.ts";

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

/** The folded words to search for, longest first, each with its probe. One query can search many logs. */
export type Query = ReadonlyMap<string, Probe>;

export const queryFor = (text: string): Query => new Map(wordsOf(text).map((word) => [word, probeFor(word)]));

const UNDO_OR_REDO = /"(?:undo|redo)"/g;
const MS_BETWEEN_PAUSES = 30;

/** Yields the entries that hold every word of the query, in their own text or in what was saved of them. */
export async function* searchLog(
  files: SearchedFiles,
  query: Query,
  { signal, ...range }: Range & { signal?: AbortSignal } = {},
): AsyncGenerator<Hit> {
  const words = [...query.keys()];
  const undone = new Set<string>();
  const holds = outlastsRedo();
  const pause = pauser(signal);

  async function match(entry: Entry): Promise<Omit<Hit, "offset"> | undefined> {
    const said = searchedText(entry);
    if (!said) return undefined;
    const inSaved = new Map<string, SavedMatch>();
    const mayBeCut = entry.kind === "user" || entry.kind === "tool_result";
    for (const middle of mayBeCut ? middlesOf(said.text, files.output) : []) {
      searchMiddle(middle, query, inSaved);
      await pause();
    }
    const folded = fold(said.text);
    const missing = words.filter((word) => !folded.includes(word));
    if (!missing.every((word) => inSaved.has(word))) return undefined;
    const index = missing.length ? undefined : folded.indexOf(words[0] ?? "");
    const saved = [...missing, ...words].map((word) => inSaved.get(word)).find(Boolean);
    return { entry, ...said, index, saved, undone };
  }

  for (const block of words.length ? blocksBackward(files.log, range) : []) {
    for (const { bytes, offset } of piecesBackward(block)) {
      const raw = rawText(bytes);
      const entryAt = (start: number) => parseLine(bytes.toString("utf8", start, lineEnd(raw, start)));
      for (const entry of linesMatching(raw, [UNDO_OR_REDO]).reverse().map(entryAt)) {
        if (typeof entry === "object" && holds(entry) && entry.kind === "exclude" && entry.reason === "undo")
          undone.add(entry.turn);
      }
      for (const start of candidateLines(bytes, raw, query)) {
        const entry = entryAt(start);
        const hit = typeof entry === "object" && (await match(entry));
        if (hit) yield { ...hit, offset: offset + start };
      }
    }
    await pause();
  }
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

/** The starts of the lines that may hold every word or refer to a saved file, last first. */
function candidateLines(bytes: Buffer, raw: RawText, query: Query): number[] {
  // Every note has an ellipsis, which is much faster to rule out.
  const notes = raw.hasEscapes || bytes.includes("… ") ? linesMatching(raw, [NOTE_MARK]) : [];
  const patterns = [...query.values()].map((probe) => probe(raw));
  return [...new Set([...linesMatching(raw, patterns), ...notes])].sort((a, b) => b - a);
}
