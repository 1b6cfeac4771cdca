/** How one message or round is shown, once the view has decided which markers reach it. */
import type { Entry, Place, WithholdEntry } from "../core/entries.ts";
import { isMessage, type Round, type Step } from "../core/rounds.ts";
import { fingerprint } from "../core/text.ts";
import type { PlacedStep } from "./held-turn.ts";
import type { Marker } from "./markers.ts";
import { shortText, textOf, withText } from "./short-forms.ts";
import { bytesOfEntry, bytesOfStep, SMALLEST_WORTH_A_POINTER, sumOf } from "./size.ts";
import { mapRound, roundWithPaths, withholding, withInstructions, withPaths, withReasoning } from "./step-forms.ts";

/** A message or a round, as it is shown. Views share their items, so an item is never changed. */
export interface Item extends Place {
  step: Step;
  /** The step as the log has it. */
  logged: Step;
  bytes: number;
  isBehindPointers: boolean;
  copies: Copy[];
}

/** The whole text of a call or a result that is not shown whole. */
interface Copy {
  name: string;
  text: string;
  /** Nothing but the pointer to it is shown. */
  isPointer: boolean;
}

/** What all the items of one view are made with. */
export interface Shaping {
  /** Tools whose results are instructions, and so never become pointers. */
  lastingTools: readonly string[];
  /** Where the copy with this name is kept. */
  pathOf(name: string): string;
  redirect(text: string): string;
  /** The shortened texts, by the name of their copy. */
  shrinks: Map<string, string>;
  withholds: WithholdEntry[];
  /** The parts whose reasoning is sent back. */
  replayed: Set<Entry>;
  isBefore(a: Place, b: Place): boolean;
}

/** The name of the copy of a turn's nth call or result. */
export const copyName = (turn: string, position: number): string => `${fingerprint(`${turn} ${position}`)}.txt`;

type ItemFor = (step: PlacedStep, isBehindPointers: boolean) => Item;

/**
 * As long as the markers that rewrite text stay the same, a step has only a few forms: behind the pointers or not,
 * and with more or less of its reasoning. Each form is kept until those markers change.
 */
export function newItemCache(): (rewrites: Marker[], shaping: Shaping) => ItemFor {
  let madeUnder: Marker[] = [];
  let made: WeakMap<PlacedStep, Item>[] = [];
  return (rewrites, shaping) => {
    if (rewrites.length !== madeUnder.length || rewrites.some((marker, index) => marker !== madeUnder[index]))
      [madeUnder, made] = [rewrites, []];
    const { replayed } = shaping;
    return (step, isBehindPointers) => {
      const { logged } = step;
      const replayedParts =
        replayed.size && logged.kind === "round" ? sumOf(logged.parts, (part) => Number(replayed.has(part))) : 0;
      const form = 2 * replayedParts + Number(isBehindPointers);
      made[form] ??= new WeakMap();
      let item = made[form].get(step);
      if (!item) {
        item = itemOf(step, isBehindPointers, shaping);
        made[form].set(step, item);
      }
      return item;
    };
  };
}

function itemOf(placed: PlacedStep, isBehindPointers: boolean, shaping: Shaping): Item {
  const { turn, round, logged } = placed;
  const { redirect, replayed } = shaping;
  const copies: Copy[] = [];
  let step = logged;
  if (logged.kind === "round") {
    const short = shortened(logged, placed, isBehindPointers, shaping, copies);
    step = withReasoning(short, (index) => replayed.has(logged.parts[index] as Entry));
  }
  step = withoutWithheld(step, placed, shaping);
  step = step.kind === "round" ? withInstructions(roundWithPaths(step, redirect)) : withPaths(step, redirect);
  return { turn, round, step, logged, bytes: bytesOfStep(step), isBehindPointers, copies };
}

/** The round with its pointers and shortened texts. What they stand for is added to `copies`. */
function shortened(
  round: Round,
  { turn, positions }: PlacedStep,
  isBehindPointers: boolean,
  shaping: Shaping,
  copies: Copy[],
): Round {
  const { shrinks, lastingTools } = shaping;
  return mapRound(round, (entry, tool) => {
    const isPointer =
      isBehindPointers && !lastingTools.includes(tool) && bytesOfEntry(entry) > SMALLEST_WORTH_A_POINTER;
    if (!isPointer && !shrinks.size) return entry;
    const name = copyName(turn, positions.get(entry) ?? -1);
    const text = isPointer ? shortText(entry, shaping.pathOf(name)) : shrinks.get(name);
    if (text?.includes(name)) copies.push({ name, text: shaping.redirect(textOf(entry)), isPointer });
    return text ? withText(entry, text) : entry;
  });
}

function withoutWithheld(whole: Step, place: Place, { withholds, isBefore }: Shaping): Step {
  let step = whole;
  for (const { before, from, images = [], parts = [] } of withholds) {
    const isOwnQuestion = isMessage(step) && place.turn === before.turn;
    if (isOwnQuestion || !isBefore(place, before)) continue;
    const hidesParts = from && (isMessage(step) ? isBefore(from, place) : !isBefore(place, from));
    step = withholding(step, images, hidesParts ? parts : []);
  }
  return step;
}
