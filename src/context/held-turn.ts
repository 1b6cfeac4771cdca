/** A turn with what every view needs to know of it, which is worked out only once for each entry. */
import type { Entry, LoggedTurn, Place } from "../core/entries.ts";
import { type Step, toSteps } from "../core/rounds.ts";
import { isMarker, type Marker } from "./markers.ts";

export interface HeldTurn extends LoggedTurn {
  /** Only the last step can still grow, and it is then replaced by a new object. */
  steps: PlacedStep[];
  markers: Marker[];
  /** Each call and result, with its position among them. */
  positions: Map<Entry, number>;
  /** How many of the entries the fields above cover. */
  covered: number;
}

/** A message has the place of the round that follows it. */
export interface PlacedStep extends Place, Pick<HeldTurn, "positions"> {
  logged: Step;
}

export const holdTurn = ({ id, entries }: LoggedTurn): HeldTurn => ({
  id,
  entries: [...entries],
  steps: [],
  markers: [],
  positions: new Map(),
  covered: 0,
});

/** The turn, with the entries taken in that were appended since the last call. */
export function upToDate(turn: HeldTurn): HeldTurn {
  const { id, entries, steps, markers, positions, covered } = turn;
  if (covered === entries.length) return turn;
  for (const entry of entries.slice(covered)) {
    if (entry.kind === "tool_call" || entry.kind === "tool_result") positions.set(entry, positions.size);
    if (isMarker(entry)) markers.push(entry.kind === "shrink" ? { turn: id, ...entry } : entry);
  }
  const last = steps.pop();
  const opening = last?.logged.kind === "round" ? last.logged.parts[0] : last?.logged;
  let round = last?.round ?? 0;
  for (const logged of toSteps(entries.slice(opening ? entries.lastIndexOf(opening, covered - 1) : 0)))
    steps.push({ turn: id, round: logged.kind === "round" ? round++ : round, logged, positions });
  turn.covered = entries.length;
  return turn;
}
