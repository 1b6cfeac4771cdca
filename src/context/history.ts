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
import { markersBackward, type ReadTurn, turnsBackward } from "../store/log-turns.ts";
import type { Gap, Skip } from "../store/skip.ts";
import { isFor, isMarker } from "./markers.ts";
import { bytesBehindPointers, bytesOfStep } from "./size.ts";

/** The most that is shown of earlier turns, unless the window is known to hold more. */
export const HISTORY_BYTES = 4 * 1024 * 1024;
/** One long turn will be shown mostly as pointers, so it must not use up the bound alone. */
const LARGEST_SHARE_OF_ONE_TURN = 1 / 4;
const SUMMARY_LINE_BYTES = 256 * 1024;
const SMALLEST_GAP_BYTES = 256 * 1024;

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

export interface Reach {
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
    const wholeFrom = isBehindPointers ? Number.POSITIVE_INFINITY : pointers?.turn === turn.id ? pointers.round : 0;
    shownBytes += Math.min(bytesShown(entries, wholeFrom), maxBytes * LARGEST_SHARE_OF_ONE_TURN);
    isBehindPointers ||= pointers?.turn === turn.id;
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
    if (history.summary || (history.stoppedAt === "skip" && skip.summary === null)) break;
    const hinted = history.stoppedAt === "skip" && skip.summary ? entryAt(log, skip.summary, SUMMARY_LINE_BYTES) : null;
    if (hinted?.kind === "summary") findSummary(hinted, skip.summary ?? undefined);
    if (history.summary) break;
    for (const { entry, offset } of markersBackward(log, turn.offset)) {
      if (findSummary(entry, offset) || history.summary) break;
    }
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

function hasFailed(entries: Entry[]): boolean {
  const last = toSteps(entries).at(-1);
  if (last?.kind !== "round") return last !== undefined && (last.kind !== "user" || last.origin !== "shell");
  return last.calls.length > 0 || last.usage?.refused === true;
}

/** A quiet turn that says nothing about any other. */
const isBlank = ({ id, entries, damaged }: ReadTurn): boolean =>
  ofKind(entries, "exclude").some(({ reason }) => reason === "quiet") &&
  !damaged.length &&
  !entries.some(
    (entry) =>
      isMarker(entry) ||
      entry.kind === "new" ||
      entry.kind === "damage" ||
      (entry.kind === "exclude" && entry.turn !== id),
  );

/** Yields turns newest first, without reading the `known` gaps. The gaps that it meets go into `found`. */
function* overGaps(log: string, known: Gap[], found: Gap[]): Generator<ReadTurn> {
  let run: Gap | undefined;
  let to: number | undefined;
  let newer: number | undefined;
  const startsGap = ({ from, turn }: Gap): boolean => {
    const entry = entryAt(log, from, SUMMARY_LINE_BYTES);
    return entry?.kind === "user" && entry.id === turn;
  };
  const extendRun = (from: number, turn: string, end: number): void => {
    run = Object.assign(run ?? { to: end }, { from, turn });
    if (run.to - run.from >= SMALLEST_GAP_BYTES && !found.includes(run)) found.push(run);
  };
  do {
    const turns = turnsBackward(log, { to });
    to = undefined;
    for (const turn of turns) {
      // The newest turn is in no gap, as more may be appended to it.
      if (newer !== undefined && isBlank(turn)) extendRun(turn.offset, turn.id, newer);
      else run = undefined;
      yield turn;
      const gap = known.find((each) => each.to === turn.offset && each.from < each.to && startsGap(each));
      newer = gap?.from ?? turn.offset;
      if (!gap) continue;
      extendRun(gap.from, gap.turn, gap.to);
      to = gap.from;
      break;
    }
  } while (to);
}
