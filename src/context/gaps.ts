/** Months of quiet heartbeats are never shown, so the skip file notes where they lie, and reading jumps over them. */
import { ofKind } from "../core/entries.ts";
import { entryAt } from "../store/log-reader.ts";
import { type ReadTurn, turnsBackward } from "../store/log-turns.ts";
import type { Gap } from "../store/skip.ts";
import { isMarker } from "./markers.ts";

/** The longest line that is read where a hint in the skip file points. */
export const HINTED_LINE_BYTES = 256 * 1024;
const SMALLEST_GAP_BYTES = 256 * 1024;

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
export function* overGaps(log: string, known: Gap[], found: Gap[]): Generator<ReadTurn> {
  let run: Gap | undefined;
  let to: number | undefined;
  let newer: number | undefined;
  const startsGap = ({ from, turn }: Gap): boolean => {
    const entry = entryAt(log, from, HINTED_LINE_BYTES);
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
