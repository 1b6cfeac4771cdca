/** Where a view can be divided into an older part and the newest work. A cut is the index of the first item kept. */
import type { Place } from "../core/entries.ts";
import { isMessage } from "../core/rounds.ts";
import type { Item } from "./items.ts";
import { sumOf } from "./size.ts";

export const bytesOfItems = (items: readonly Item[]): number => sumOf(items, ({ bytes }) => bytes);

export const placeOf = ({ turn, round }: Place): Place => ({ turn, round });

/** A turn's question is the message that began it, with those that steered it. */
export const isQuestionOf = (turn: string | undefined, item: Item): boolean =>
  item.turn === turn && isMessage(item.step);

/** The round whose results no reply has followed yet, so that the model has not seen them. */
export function unseenRound(items: readonly Item[]): Item | undefined {
  const last = items.findLast(({ step }) => step.kind === "round");
  return last?.step.kind === "round" && last.step.calls.length ? last : undefined;
}

/** A turn's first round has the same place as its message, so a cut cannot fall between the two. */
const canStartAt = ({ step, round }: Item): boolean => step.kind === "user" || (round > 0 && step.kind === "round");

interface Keeping {
  /** The turn under way. Its question stays whatever the cut, so it is not counted. */
  current?: string;
  /** At least this many bytes are kept, if that takes no more than `most`. */
  keep: number;
  most: number;
  /** The older part will leave the context. A turn that the cut divides keeps its question, which counts against `most`. */
  dropsOlder?: boolean;
  /** Results that the model has not seen yet may go too, unless they are of the turn under way. */
  isLastResort?: boolean;
}

/** The latest cut that keeps enough. 0 means that there is no older part. */
export function cutKeeping(items: readonly Item[], { current, keep, most, dropsOlder, isLastResort }: Keeping): number {
  const unseen = unseenRound(items);
  // No cut may come after this index.
  const pinned = unseen && (!isLastResort || unseen.turn === current) ? items.indexOf(unseen) : items.length - 1;
  const questions = new Map<string, number>();
  for (const { turn, step, bytes } of items)
    if (isMessage(step)) questions.set(turn, (questions.get(turn) ?? 0) + bytes);
  let cut: number | undefined;
  let used = 0;
  for (let index = items.length - 1; index >= 0; index--) {
    const item = items[index] as Item;
    if (!isQuestionOf(current, item)) used += item.bytes;
    if (isMessage(item.step)) questions.set(item.turn, (questions.get(item.turn) ?? 0) - item.bytes);
    if (index > pinned || !canStartAt(item)) continue;
    const isInsideEarlierTurn = item.step.kind !== "user" && item.turn !== current;
    const question = dropsOlder && isInsideEarlierTurn ? (questions.get(item.turn) ?? 0) : 0;
    if (cut !== undefined && used + question > most) break;
    cut = index;
    if (used >= keep) break;
  }
  return cut ?? 0;
}

/** The items that a cut takes away. The question of a turn that it divides is not among them. */
export const olderThan = (items: readonly Item[], cut: number): Item[] =>
  items.slice(0, cut).filter((item) => !isQuestionOf(items[cut]?.turn, item));
