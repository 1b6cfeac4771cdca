/** Decides which earlier turns the model is shown, reading the log no further back than that. */

import { type Entry, ofKind, type ToolCallEntry, type ToolResultEntry } from "../core/entries.ts";
import { entryAt, logSize, type ReadTurn, turnsBackward } from "../store/log-reader.ts";
import type { Skip } from "../store/skip.ts";

/** The most of earlier turns that a turn reads, unless its window is known to hold more. */
export const HISTORY_BYTES = 4 * 1024 * 1024;
const SUMMARY_LINE_BYTES = 256 * 1024;

export interface History {
  /** Oldest first. */
  turns: ReadTurn[];
  summary?: { text: string; offset?: number };
  /** Older turns exist that neither `turns` nor the summary covers. */
  leftOut: boolean;
  /** Reading stopped at the byte bound, and not at a recorded start. */
  hitBound: boolean;
  /** The newest turn in the log, also if it is excluded. */
  last?: ReadTurn;
  /** The offsets of damaged lines that no warning has named yet. */
  damaged: number[];
}

/** The history of a turn that has none. */
export const noHistory = (): History => ({ turns: [], leftOut: false, hitBound: false, damaged: [] });

export interface Reach {
  maxBytes?: number;
  maxTurns?: number;
  /** Also the turns that a server rejected. They may have changed files before that. */
  withRejected?: boolean;
}

/** The turns since the last `new`, summary or skip, less those that a marker excludes. */
export function readHistory(log: string, skip: Skip, reach: Reach = {}): History {
  const { maxBytes = HISTORY_BYTES, maxTurns = Number.POSITIVE_INFINITY, withRejected } = reach;
  const history = noHistory();
  const excluded = new Set<string>();
  const warnedOf = new Set<number>();
  let firstKept: string | undefined;

  /** Takes in one turn, and says whether older ones are wanted. */
  function take(turn: ReadTurn): boolean {
    history.last ??= turn;
    for (const offset of ofKind(turn.entries, "damage").flatMap(({ offsets }) => offsets)) warnedOf.add(offset);
    for (const offset of turn.damaged) if (!warnedOf.has(offset)) history.damaged.push(offset);
    for (const entry of turn.entries.toReversed()) {
      if (entry.kind === "exclude" && !(withRejected && entry.reason === "rejected")) excluded.add(entry.turn);
      if (entry.kind === "new") return false;
      if (entry.kind !== "summary" || history.summary) continue;
      history.summary = { text: entry.text, offset: turn.summaryOffset };
      firstKept = entry.before;
      if (!firstKept) return false;
    }
    if (turn.id && !excluded.has(turn.id)) history.turns.push({ ...turn, entries: withShrinks(turn.entries) });
    if (turn.id === firstKept) return false;
    if (turn.id !== skip.turn) return true;
    history.leftOut = true;
    history.summary ??= summaryAt(log, skip.summary);
    return false;
  }

  let wantsMore = true;
  for (const turn of turnsBackward(log, { maxBytes })) {
    wantsMore = take(turn) && history.turns.length < maxTurns;
    if (!wantsMore) break;
  }
  history.hitBound = wantsMore && logSize(log) > maxBytes;
  history.leftOut ||= history.hitBound;
  history.turns.reverse();
  return history;
}

function summaryAt(log: string, offset: number | undefined): History["summary"] {
  const entry = offset === undefined ? undefined : entryAt(log, offset, SUMMARY_LINE_BYTES);
  return entry?.kind === "summary" ? { text: entry.text, offset } : undefined;
}

/** The entries that a `shrink` entry can name, by their position among those of the turn. */
export const isShrinkable = (entry: Entry): entry is ToolCallEntry | ToolResultEntry =>
  entry.kind === "tool_call" || entry.kind === "tool_result";

/** A turn's entries, with the short form in the place of each call and result that was shrunk. */
export function withShrinks(entries: Entry[]): Entry[] {
  const shortForms = new Map(ofKind(entries, "shrink").map(({ position, text }) => [position, text]));
  if (!shortForms.size) return entries;
  let position = 0;
  return entries.map((entry) => {
    const text = isShrinkable(entry) && shortForms.get(position++);
    if (!text) return entry;
    return entry.kind === "tool_call" ? { ...entry, arguments: text } : { ...entry, output: text, images: undefined };
  });
}
