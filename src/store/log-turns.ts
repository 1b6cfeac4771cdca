/** Reads a log as turns: where each begins and ends, and which of them a marker has taken out of the context. */

import type { Entry, LoggedTurn, PauseEntry, UserEntry } from "../core/entries.ts";
import {
  entriesBackward,
  type Line,
  linesBackward,
  logSize,
  MAX_LINE_BYTES,
  type Placed,
  type Range,
} from "./log-reader.ts";

/** Most turns end within this many bytes. */
const FIRST_REACH_BYTES = 16 * 1024;

export const USER_LINE = /"kind" ?: ?"user"/g;

/** A turn that was written without an id goes by its offset. */
export const turnId = ({ id }: UserEntry, offset: number): string => id || `@${offset}`;

export interface ReadTurn extends LoggedTurn {
  offset: number;
  /** The offsets of its damaged lines. */
  damaged: number[];
  /** Where each of its summaries stands. */
  summaryOffsets?: Map<Entry, number>;
}

/** Yields whole turns, newest first. Lines before the first `user` entry in range come last, with the id "". */
export function* turnsBackward(path: string, range?: Range): Generator<ReadTurn> {
  let turn: ReadTurn = { id: "", entries: [], damaged: [], offset: 0 };
  const holds = outlastsRedo();
  for (const { entry, offset } of linesBackward(path, range)) {
    turn.offset = offset;
    if (entry === "damaged") {
      turn.damaged.push(offset);
      continue;
    }
    if (holds(entry)) turn.entries.push(entry);
    if (entry.kind === "summary") turn.summaryOffsets = (turn.summaryOffsets ?? new Map()).set(entry, offset);
    if (entry.kind !== "user") continue;
    turn.id = turnId(entry, offset);
    turn.entries.reverse();
    yield turn;
    turn = { id: "", entries: [], damaged: [], offset: 0 };
  }
  turn.entries.reverse();
  if (turn.entries.length || turn.damaged.length) yield turn;
}

/** Yields the turns since the last fresh start, newest first, each with the reason if it is excluded. */
export function* turnsSinceFreshStart(path: string, range?: Range): Generator<ReadTurn & { excluded?: string }> {
  const reasons = new Map<string, string>();
  for (const turn of turnsBackward(path, range)) {
    if (!turn.id || turn.entries.some(({ kind }) => kind === "new")) return;
    // The latest reason counts, as a turn that was rejected can still be undone.
    for (const entry of turn.entries.toReversed())
      if (entry.kind === "exclude" && !reasons.has(entry.turn)) reasons.set(entry.turn, entry.reason ?? "undo");
    yield { ...turn, excluded: reasons.get(turn.id) };
  }
}

/** The start of the turn that a line belongs to. */
export function turnStart(path: string, line: Line): { id: string; offset: number; time?: string } | undefined {
  for (const lines of [[line], linesBackward(path, { to: line.offset })]) {
    for (const { entry, offset } of lines) {
      if (entry !== "damaged" && entry.kind === "user") return { id: turnId(entry, offset), offset, time: entry.time };
    }
  }
  return undefined;
}

/** The offset of the first `user` line after the line at an offset, or the end of the log. */
export function turnEnd(path: string, offset: number): number {
  const size = logSize(path);
  for (let reach = FIRST_REACH_BYTES; ; reach *= 4) {
    let end: number | undefined;
    for (const line of linesBackward(path, { from: offset, to: offset + reach })) {
      if (line.offset > offset && line.entry !== "damaged" && line.entry.kind === "user") end = line.offset;
    }
    if (end !== undefined || offset + reach >= size) return end ?? size;
  }
}

/** A filter for a log's entries, which must come newest first. It drops each redo, and the undo that the redo cancels. */
export function outlastsRedo(): (entry: Entry) => boolean {
  const redone = new Set<string>();
  return (entry) => {
    if (entry.kind === "redo") redone.add(entry.turn);
    return entry.kind === "exclude" ? !redone.delete(entry.turn) : entry.kind !== "redo";
  };
}

/** Yields the summaries, fresh starts and undos of summaries that stand before an offset, newest first. */
export function* markersBackward(path: string, to: number): Generator<Placed> {
  const holds = outlastsRedo();
  for (const placed of entriesBackward(path, /"kind" ?: ?"(?:summary|new)"|"summaries" ?:/g, { to }))
    if (holds(placed.entry)) yield placed;
}

/** For each turn that a marker in this range takes out of the context, the latest reason. */
export function excludedTurns(path: string, range: Range): Map<string, string> {
  const reasons = new Map<string, string>();
  const holds = outlastsRedo();
  for (const { entry } of entriesBackward(path, /"kind" ?: ?"(?:exclude|redo)"/g, range))
    if (holds(entry) && entry.kind === "exclude" && !reasons.has(entry.turn))
      reasons.set(entry.turn, entry.reason ?? "undo");
  return reasons;
}

/** The pause that a log ends in. Whatever is appended after a pause closes it, so only the last entry counts. */
export function openPause(log: string): PauseEntry | undefined {
  for (const { entry } of linesBackward(log, { maxBytes: MAX_LINE_BYTES })) {
    if (entry !== "damaged") return entry.kind === "pause" ? entry : undefined;
  }
  return undefined;
}
