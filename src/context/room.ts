/**
 * Decides when and how room is made. Any change to an earlier part of a request costs the provider's cache from there
 * on, so room is made seldom and in large steps: first pointers, then a summary, and trimming as the last resort.
 */
import type { ShownConversation } from "./conversation.ts";
import { bytesOfItems, cutKeeping, olderThan, placeOf, unseenRound } from "./cuts.ts";
import { copyName, type Item } from "./items.ts";
import type { Marker } from "./markers.ts";
import type { Measure } from "./measure.ts";
import { shortText, type ToolEntry } from "./short-forms.ts";
import { bytesOfEntry, SMALLEST_WORTH_A_POINTER, sumOf } from "./size.ts";
import type { View } from "./view.ts";

/** What a token costs when it is read from a cache, and when it is written to one, against its list price. */
export const CACHED_PRICE = 0.1;
export const UNCACHED_PRICE = 1.25;
/** A step must free at least this share of the trigger. */
const SMALLEST_STEP = 1 / 8;
/** What is left of old tool rounds is summarised early once it is several times the size of a summary. */
const EARLY_SUMMARY_TOKENS = 8000;
/** Rounds are kept whole, so more than `keep` may stay. This share of the room is the most. */
const MOST_KEPT_SHARE = 0.75;
/** Results that the model has not seen are never cut to less than this share of the room. */
const NEW_RESULTS_SHARE = 0.6;
/** Results are cut a little more than the limit needs, as sizes are estimates. */
const NEARLY_ALL = 0.97;

export interface Room {
  shown: ShownConversation;
  measure: Measure;
  model: string;
  density(): number;
  pathOfCopy(name: string): string;
}

/** Any marker ends the replay of reasoning, so steps are planned on a view without it. */
const withoutReasoning = ({ shown }: Room): View => shown.view({ kind: "forget_reasoning" });

/** The one model that a new marker holds for, if any. A small model chosen for one run must not shrink what others see. */
export const onlyFor = ({ measure, model }: Room): string | undefined =>
  measure.thresholds().isForOneRun ? model : undefined;

/** The pointers that leave `keep` bytes whole, and the bytes that they free. */
function pointersKeeping(
  room: Room,
  keep: number,
  most: number,
): { marker: Marker; cut: number; freed: number } | undefined {
  const { shown, measure } = room;
  const { items } = withoutReasoning(room);
  const cut = cutKeeping(items, { current: shown.currentTurn(), keep, most });
  const first = items[cut];
  if (!first || !cut || first.isBehindPointers) return undefined;
  const marker: Marker = { kind: "pointers", before: placeOf(first), model: onlyFor(room) };
  return { marker, cut, freed: measure.bytesOf(shown.view()) - measure.bytesOf(shown.view(marker)) };
}

const mostKept = ({ shown, measure }: Room, limit: number, keep: number): number =>
  Math.max(keep, (limit - measure.fixedBytesOf(shown.view(), shown.currentTurn())) * MOST_KEPT_SHARE);

/** Turns old tool output into pointers if the request is past the trigger, or if that lowers the bill. */
export function pointIfDue(room: Room): boolean {
  const { shown, measure } = room;
  const { trigger, keep } = measure.thresholds();
  const { items } = shown.view();
  const bytes = measure.bytesOf(shown.view());
  const whole = items.filter(({ isBehindPointers }) => !isBehindPointers);
  if (bytesOfItems(whole) < trigger * SMALLEST_STEP + (bytes > trigger ? 0 : keep)) return false;
  const step = pointersKeeping(room, keep, mostKept(room, trigger, keep));
  if (!step || step.freed < trigger * SMALLEST_STEP) return false;
  // Each of these rounds has been read from the cache once for every round after it. The step is due when that has
  // cost as much as writing the rest to the cache again will.
  const rounds = items.slice(0, step.cut).filter((item) => item.step.kind === "round" && !item.isBehindPointers).length;
  const paid = (step.freed * rounds * CACHED_PRICE) / 2;
  const price = (bytesOfItems(whole) - step.freed) * (UNCACHED_PRICE - CACHED_PRICE);
  if (bytes <= trigger && paid < price) return false;
  shown.propose(step.marker);
  return true;
}

/** The cut for a summary that keeps this many of the newest bytes. */
export function summaryCut(room: Room, keep: number): number {
  const most = mostKept(room, room.measure.thresholds().trigger, keep);
  return cutKeeping(withoutReasoning(room).items, { current: room.shown.currentTurn(), keep, most, dropsOlder: true });
}

/** Up to where older rounds should be summarised now, if they should. `isEarly` if that is only to lower the bill. */
export function summaryDue(
  room: Room,
  { hasPointed, wasOver }: { hasPointed: boolean; wasOver: boolean },
): { cut: number; isEarly: boolean } | undefined {
  if (!hasPointed && !wasOver) return undefined;
  const { shown, measure } = room;
  const { trigger, keep, isForOneRun } = measure.thresholds();
  const view = withoutReasoning(room);
  const cut = summaryCut(room, keep);
  const older = olderThan(view.items, cut);
  const olderBytes = bytesOfItems(older);
  // A model chosen for one run summarises only when its own turn is too long for it. Earlier turns are trimmed.
  if (isForOneRun && !older.some(({ turn }) => turn === shown.currentTurn())) return undefined;
  const rest = measure.bytesOf(view) - olderBytes;
  const freesEnough = olderBytes > Math.max(trigger * SMALLEST_STEP, (trigger - rest) / 2);
  if (wasOver && freesEnough) return { cut, isEarly: false };
  const toolRounds = bytesOfItems(older.filter(({ step }) => step.kind === "round" && step.calls.length));
  const isWorthIt = toolRounds > Math.max(EARLY_SUMMARY_TOKENS / room.density(), trigger * 0.1);
  return isWorthIt ? { cut, isEarly: true } : undefined;
}

/** For a request over the limit: makes pointers, and shortens new results that would crowd out all else. */
export function shortenToFit(room: Room, limit: number): void {
  const { shown, measure } = room;
  const free = limit - measure.fixedBytesOf(shown.view(), shown.currentTurn());
  const keep = Math.min(measure.thresholds().keep, free / 3);
  const step = pointersKeeping(room, keep, free / 2);
  if (step && step.freed > 0) shown.propose(step.marker);
  const view = withoutReasoning(room);
  const newest = unseenRound(view.items);
  const bytes = measure.bytesOf(view);
  if (!newest || bytes <= limit) return;
  const over = bytes - limit * NEARLY_ALL;
  const allowed = Math.max(free * NEW_RESULTS_SHARE, newest.bytes - over);
  if (newest.bytes > allowed) shown.propose(...shrinkRound(room, newest, newest.bytes - allowed));
}

/** The markers that free this many bytes of a round. Its largest calls and results are all cut to one size. */
function shrinkRound(room: Room, { turn, step, logged }: Item, bytesToFree: number): Marker[] {
  const entriesOf = (round: Item["step"]): ToolEntry[] =>
    round.kind === "round" ? round.calls.flatMap(({ call, result }) => (result ? [call, result] : call)) : [];
  // Instructions are never shortened, so all the room must come from the rest.
  const sizes = entriesOf(step).map((entry) => bytesOfEntry(entry) - bytesOfInstructions(entry));
  // The model wrote the arguments, and has yet to see the results. So long arguments go first, and whole.
  const isLongCall = (entry: ToolEntry, index: number): boolean =>
    entry.kind === "tool_call" && (sizes[index] ?? 0) > 4 * SMALLEST_WORTH_A_POINTER;
  const entries = entriesOf(logged);
  const fromCalls = sumOf([...entries.entries()], ([index, entry]) =>
    isLongCall(entry, index) ? (sizes[index] ?? 0) - 2 * SMALLEST_WORTH_A_POINTER : 0,
  );
  const resultSizes = sizes.filter((_, index) => entries[index]?.kind === "tool_result");
  const share = Math.max(SMALLEST_WORTH_A_POINTER, levelFor(resultSizes, bytesToFree - fromCalls));
  const positions = room.shown.turn(turn)?.positions;
  const model = onlyFor(room);
  return entries.flatMap((entry, index): Marker[] => {
    if (entry.kind === "tool_call" ? !isLongCall(entry, index) : (sizes[index] ?? 0) <= share) return [];
    const position = positions?.get(entry) ?? 0;
    const text = shortText(entry, room.pathOfCopy(copyName(turn, position)), share - SMALLEST_WORTH_A_POINTER);
    return [{ kind: "shrink", turn, position, text, model }];
  });
}

const bytesOfInstructions = (entry: ToolEntry): number =>
  entry.kind === "tool_result" ? sumOf(entry.instructions ?? [], ({ text }) => Buffer.byteLength(text)) : 0;

/** The size to which the largest must be cut to free this many bytes. */
function levelFor(sizes: number[], bytesToFree: number): number {
  let left = sumOf(sizes, Number) - bytesToFree;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const even = left / (sizes.length - index);
    if (size > even) return even;
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

/** The cut that leaves about half of the room under a limit free, so that the next requests fit too. */
export function trimmingCut(room: Room, limit: number): number {
  const view = withoutReasoning(room);
  const { items } = view;
  const current = room.shown.currentTurn();
  const free = limit - room.measure.fixedBytesOf(view, current);
  const most = (free + Math.min(free, unseenRound(items)?.bytes ?? 0)) / 2;
  const cut = cutKeeping(items, { current, keep: most, most, dropsOlder: true, isLastResort: true });
  // An older turn goes whole. The one before the current may be all that says what was just done, so it is divided.
  const next = items.findIndex((item, index) => index >= cut && item.step.kind === "user");
  return next >= 0 && items[next]?.turn !== current ? next : cut;
}
