/** Reads the turns that a model may be shown, going no further back in the log than that. */
import {
  type Entry,
  type LoggedTurn,
  ofKind,
  type Place,
  type SummaryEntry,
  type UsageEntry,
} from "../core/entries.ts";
import { toSteps } from "../core/rounds.ts";
import { summaryKey } from "../core/summaries.ts";
import { entryAt } from "../store/log-reader.ts";
import { markersBackward, type ReadTurn } from "../store/log-turns.ts";
import type { Gap, Skip } from "../store/skip.ts";
import { HINTED_LINE_BYTES, overGaps } from "./gaps.ts";
import { isFor, isMarker } from "./markers.ts";
import { bytesBehindPointers, bytesOfStep } from "./size.ts";

/** The most that is shown of earlier turns, unless the window is known to hold more. */
export const HISTORY_BYTES = 4 * 1024 * 1024;
/** One long turn will be shown mostly as pointers, so it must not use up the bound alone. */
const LARGEST_SHARE_OF_ONE_TURN = 1 / 4;

export interface History {
  /** Oldest first. Of a turn that is excluded, only the markers are left. */
  turns: LoggedTurn[];
  summary?: SummaryEntry;
  /** Where the summary's line starts. */
  summaryOffset?: number;
  /** Why reading stopped short of turns that no summary covers. */
  stoppedAt?: "skip" | "bound";
  /** The counts of this model's requests in all turns that were read, oldest first. */
  usages: UsageEntry[];
  /** The newest turn in the log got no answer. */
  lastTurnFailed: boolean;
  /** The offsets of damaged lines that no warning has named yet. */
  damaged: number[];
  /** Long runs of quiet turns, which the next reading can jump over. */
  gaps: Gap[];
}

/** The history of a turn that has none. */
export const noHistory = (): History => ({ turns: [], usages: [], lastTurnFailed: false, damaged: [], gaps: [] });

interface Reach {
  /** Whose view it is. Some markers hold for one model only. */
  model?: string;
  skip?: Skip;
  maxBytes?: number;
}

/** The turns since the last `new`, summary or skip. */
export function readHistory(log: string, { model, skip = {}, maxBytes = HISTORY_BYTES }: Reach = {}): History {
  const history = noHistory();
  const excluded = new Map<string, string>();
  const warnedOf = new Set<number>();
  const findSummary = summaryFinder(history, model);
  let pointers: Place | undefined;
  let isBehindPointers = false;
  let shownBytes = 0;
  let isLast = true;

  function take(turn: ReadTurn): void {
    const reason = excluded.get(turn.id);
    // Undoing a turn brings back the output that it turned into pointers.
    const stays = (entry: Entry): boolean => isMarker(entry) && !(reason === "undo" && entry.kind === "pointers");
    const entries = reason ? turn.entries.filter(stays) : turn.entries;
    if (entries.length) history.turns.push({ id: turn.id, entries });
    pointers ??= ofKind(entries, "pointers").findLast((marker) => isFor(model, marker))?.before;
    // The first round of this turn whose tool output is shown whole.
    const wholeFrom = isBehindPointers ? Number.POSITIVE_INFINITY : pointers?.turn === turn.id ? pointers.round : 0;
    shownBytes += Math.min(bytesShown(entries, wholeFrom), maxBytes * LARGEST_SHARE_OF_ONE_TURN);
    isBehindPointers ||= pointers?.turn === turn.id;
  }

  /** Looks before the turns that were read. `hint` is the summary's offset, or null if there is known to be none. */
  function findOlderSummary(before: number, hint: number | null | undefined): void {
    if (hint === null) return;
    const hinted = hint ? entryAt(log, hint, HINTED_LINE_BYTES) : undefined;
    if (hinted?.kind === "summary") findSummary(hinted, hint);
    if (history.summary) return;
    for (const { entry, offset } of markersBackward(log, before))
      if (findSummary(entry, offset) || history.summary) return;
  }

  for (const turn of overGaps(log, skip.gaps ?? [], history.gaps)) {
    if (isLast) history.lastTurnFailed = hasFailed(turn.entries);
    isLast = false;
    for (const usage of ofKind(turn.entries, "usage").reverse()) if (usage.model === model) history.usages.push(usage);
    for (const offset of ofKind(turn.entries, "damage").flatMap(({ offsets }) => offsets)) warnedOf.add(offset);
    for (const offset of turn.damaged) if (!warnedOf.has(offset)) history.damaged.push(offset);
    for (const { turn: id, reason } of ofKind(turn.entries, "exclude")) excluded.set(id, reason ?? "undo");
    if (turn.entries.toReversed().some((entry) => findSummary(entry, turn.summaryOffsets?.get(entry)))) break;
    if (turn.id) take(turn);
    if (turn.id === history.summary?.before && turn.id !== skip.turn) break;
    if (turn.id !== skip.turn && (shownBytes <= maxBytes || !turn.offset)) continue;
    history.stoppedAt = turn.id === skip.turn ? "skip" : "bound";
    if (!history.summary) findOlderSummary(turn.offset, history.stoppedAt === "skip" ? skip.summary : undefined);
    break;
  }
  history.turns.reverse();
  history.usages.reverse();
  return history;
}

/**
 * A function that is given entries newest first, and puts the latest summary that still holds into `history`.
 * It returns true at an entry before which nothing is shown.
 */
function summaryFinder(history: History, model: string | undefined): (entry: Entry, offset?: number) => boolean {
  const takenBack = new Set<string>();
  return (entry, offset) => {
    if (entry.kind === "exclude") for (const key of entry.summaries ?? []) takenBack.add(key);
    if (entry.kind !== "summary") return entry.kind === "new";
    if (history.summary || !isFor(model, entry) || takenBack.delete(summaryKey(entry))) return false;
    [history.summary, history.summaryOffset] = [entry, offset];
    return !entry.before;
  };
}

/** About how many bytes of a turn are shown, if its tool output is whole from a round on. */
function bytesShown(entries: Entry[], wholeFrom: number): number {
  let rounds = 0;
  let bytes = 0;
  for (const step of toSteps(entries)) {
    bytes += step.kind === "round" && rounds++ < wholeFrom ? bytesBehindPointers(step) : bytesOfStep(step);
  }
  return bytes;
}

/** True if a turn ended without an answer. The output of the person's own command expects none. */
function hasFailed(entries: Entry[]): boolean {
  const last = toSteps(entries).at(-1);
  if (last?.kind !== "round") return last !== undefined && (last.kind !== "user" || last.origin !== "shell");
  return last.calls.length > 0 || last.usage?.refused === true;
}
