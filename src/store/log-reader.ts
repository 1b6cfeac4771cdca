/** Reads a log from its end, so that the cost follows what is wanted and never the size of the file. */

import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import type { Entry } from "../core/entries.ts";
import { toEntry } from "../core/entry-shapes.ts";
import { unlessMissing } from "../core/errors.ts";
import { isObject, type JsonObject, parseJson } from "../core/json.ts";

const NEWLINE = 10;
/** Blocks become strings, and V8 makes a string of over 128 KB much more slowly. Only a long line gets a larger block. */
export const BLOCK_BYTES = 64 * 1024;
/** A longer line is not one of ours, and is passed over without being held in memory. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;

export interface Range {
  /** The offset to stop at. It must be the start of a line. */
  from?: number;
  /** The offset to read back from. Default: the end of the file. */
  to?: number;
  /** How far back to read. A line that straddles this border is left out. */
  maxBytes?: number;
}

/** A buffer kept from the last read, because allocating one costs more than reading a short log. */
let spare: Buffer | undefined;

/** Yields runs of whole lines, last run first. The bytes are valid until the next one is asked for. */
export function* blocksBackward(path: string, range: Range = {}): Generator<{ bytes: Buffer; offset: number }> {
  const file = unlessMissing(() => openSync(path, "r"));
  if (file === undefined) return;
  const first = spare ?? Buffer.allocUnsafe(BLOCK_BYTES);
  spare = undefined;
  try {
    const from = range.from ?? 0;
    let end = Math.min(fstatSync(file).size, range.to ?? Number.POSITIVE_INFINITY);
    const floor = Math.max(from, end - (range.maxBytes ?? end) - 1);
    let buffer = first;
    while (end > floor) {
      const start = Math.max(floor, end - buffer.length);
      const bytes = buffer.subarray(0, readSync(file, buffer, 0, end - start, start));
      const firstLine = start === from ? 0 : bytes.indexOf(NEWLINE) + 1 || bytes.length;
      const foundLine = firstLine < bytes.length;
      if (foundLine) yield { bytes: bytes.subarray(firstLine), offset: start + firstLine };
      if (start === floor) return;
      if (foundLine) end = start + firstLine;
      else if (buffer.length < MAX_LINE_BYTES) buffer = Buffer.allocUnsafe(buffer.length * 4);
      else end = start;
    }
  } finally {
    spare = first;
    closeSync(file);
  }
}

export interface Line {
  entry: Entry | "damaged";
  offset: number;
}

/** An entry, and where its line starts. */
export interface Placed {
  entry: Entry;
  offset: number;
}

/** The entry on one line; undefined for a blank line or a kind that we do not know. */
export function parseLine(text: string): Line["entry"] | undefined {
  const line = text.trim();
  const entry = line ? toEntry(parseJson(line)) : "unknown";
  return entry === "unknown" ? undefined : entry;
}

function* textsBackward(path: string, range?: Range): Generator<{ text: string; offset: number }> {
  for (const { bytes, offset } of blocksBackward(path, range)) {
    for (let end = bytes.length; end > 0; ) {
      const start = bytes.lastIndexOf(NEWLINE, end - 1) + 1;
      if (start < end) yield { text: bytes.toString("utf8", start, end), offset: offset + start };
      end = start - 1;
    }
  }
}

/** Yields the lines of a log, newest first. */
export function* linesBackward(path: string, range?: Range): Generator<Line> {
  for (const { text, offset } of textsBackward(path, range)) {
    const entry = parseLine(text);
    if (entry) yield { entry, offset };
  }
}

/**
 * The entries of a block whose raw line matches a global pattern, newest first.
 * That is many times faster than parsing each line. A pattern with quotes in it cannot match inside a text.
 */
export function entriesIn({ bytes, offset }: { bytes: Buffer; offset: number }, pattern: RegExp): Placed[] {
  const found = [...bytes.toString("latin1").matchAll(pattern)];
  return [...new Set(found.reverse().map(({ index }) => bytes.lastIndexOf(NEWLINE, index) + 1))].flatMap((start) => {
    const entry = parseLine(bytes.toString("utf8", start, bytes.indexOf(NEWLINE, start) + 1 || bytes.length));
    return typeof entry === "object" ? { entry, offset: offset + start } : [];
  });
}

/** Yields the entries of a log whose raw line matches a global pattern, newest first. */
export function* entriesBackward(path: string, pattern: RegExp, range?: Range): Generator<Placed> {
  for (const block of blocksBackward(path, range)) yield* entriesIn(block, pattern);
}

/** Yields the objects in any file of JSON lines, newest first. Damaged lines are passed over. */
export function* objectsBackward(path: string, range?: Range): Generator<{ value: JsonObject; offset: number }> {
  for (const { text, offset } of textsBackward(path, range)) {
    const value = parseJson(text);
    if (isObject(value)) yield { value, offset };
  }
}

/** The entry on the line that starts at an offset, if there is one of at most `maxBytes`. */
export function entryAt(path: string, offset: number, maxBytes: number): Entry | undefined {
  const oldest = [...linesBackward(path, { from: offset, to: offset + maxBytes })].at(-1);
  return oldest?.offset === offset && oldest.entry !== "damaged" ? oldest.entry : undefined;
}

/** The whole entries after an offset, oldest first, and the offset to go on from. A line still being written waits. */
export function entriesSince(path: string, from: number, maxBytes: number): { entries: Entry[]; end: number } {
  const blocks: Entry[][] = [];
  let end = from;
  for (const { bytes, offset } of blocksBackward(path, { from, maxBytes })) {
    const whole = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
    end = Math.max(end, offset + whole.length);
    const lines = whole.toString().split("\n").map(parseLine);
    blocks.unshift(lines.filter((entry) => typeof entry === "object"));
  }
  return { entries: blocks.flat(), end };
}

/** The size of a log, which is where its next line will start; 0 if there is none. */
export const logSize = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
