/**
 * What a model is shown of a conversation. It is a function of the log's entries and the start that trimming has set,
 * so every process that reads the same log sends the same bytes.
 */
import { type Entry, type Facts, type LoggedTurn, ofKind, type Place, type SummaryEntry } from "../core/entries.ts";
import { isMessage, type Step, toSteps } from "../core/rounds.ts";
import { summaryKey } from "../core/summaries.ts";
import { fingerprint } from "../core/text.ts";
import { towardsOwnCopies } from "../store/saved-paths.ts";
import { isFor, isMarker, type Marker } from "./markers.ts";
import { shortText, type ToolEntry, textOf, withText } from "./short-forms.ts";
import { bytesOfEntry, bytesOfStep, SMALLEST_WORTH_A_POINTER } from "./size.ts";
import { mapRound, roundWithPaths, withholding, withInstructions, withPaths, withReasoning } from "./step-forms.ts";

/** Where the context starts after trimming, and what is noted of the part before that. */
export interface Start extends Place {
  facts?: Facts;
}

export interface Conversation {
  turns: LoggedTurn[];
  summary?: SummaryEntry;
  isSummaryHidden?: boolean;
  start?: Start;
  /** Markers that are only proposed. They count as if they stood at the end of the log. */
  unrecorded: Marker[];
}

export interface Viewer {
  model: string;
  protocol: string;
  /** Tools whose results are instructions, and so never become pointers. */
  lastingTools: readonly string[];
  /** Where the copy with this name is kept. */
  pathOf(name: string): string;
}

/** A message or a round, as it is shown. */
export interface Item extends Place {
  step: Step;
  /** The step as the log has it. */
  logged: Step;
  bytes: number;
  isBehindPointers: boolean;
}

export interface View {
  summary?: SummaryEntry;
  start?: Start;
  items: Item[];
  /** The text behind each pointer, by the name of its copy. */
  copies: Map<string, string>;
  /** The names of those copies of which nothing but the pointer is shown. */
  pointers: Set<string>;
  /** The instructions that are shown with results. */
  instructions: Set<string>;
}

/** The name of the copy of a turn's nth call or result. */
export const copyName = (turn: string, position: number): string => `${fingerprint(`${turn} ${position}`)}.txt`;

/** Each call and result of a turn, with its position among them. */
export const positionsIn = ({ entries }: LoggedTurn): Map<Entry, number> =>
  new Map(entries.filter(({ kind }) => kind === "tool_call" || kind === "tool_result").map((each, at) => [each, at]));

export function viewOf(conversation: Conversation, viewer: Viewer): View {
  const { turns, summary, start } = conversation;
  const order = new Map(turns.map(({ id }, index) => [id, index]));
  /** A turn that was not read is older than all that were. */
  const isBefore = (a: Place, b: Place): boolean =>
    a.turn === b.turn ? a.round < b.round : (order.get(a.turn) ?? -1) < (order.get(b.turn) ?? -1);
  const markers = markersOf(conversation, viewer.model);
  const pointers = ofKind(markers, "pointers").at(-1)?.before;
  const withholds = ofKind(markers, "withhold");
  const shrinks = new Map(ofKind(markers, "shrink").map(({ turn, position, text }) => [`${turn} ${position}`, text]));
  const summaryEnd = summary?.before ? { turn: summary.before, round: summary.round ?? 0 } : undefined;
  // Trimming counts only where it leaves out more than the summary covers.
  const isTrimmed = start !== undefined && !(summaryEnd && !isBefore(summaryEnd, start));
  const first = isTrimmed ? start : summaryEnd;
  const replayed = replayable(conversation, viewer);
  const redirect = towardsOwnCopies(viewer.pathOf("any.txt"));
  const shownSummary = summary && withPaths(summary, redirect);
  // A marker may have been made in the original session or in this fork, so it may name either form.
  const isWithheld = [summary, shownSummary].some(
    (form) => form && withholds.some((each) => each.summary === summaryKey(form)),
  );
  const view: View = {
    summary: conversation.isSummaryHidden || isWithheld ? undefined : shownSummary,
    start: isTrimmed ? start : undefined,
    items: [],
    copies: new Map(),
    pointers: new Set(),
    instructions: new Set(),
  };

  for (const turn of turns.slice(first ? (order.get(first.turn) ?? 0) : 0)) {
    let positions: Map<Entry, number> | undefined;
    let rounds = 0;
    const shortened = <T extends ToolEntry>(entry: T, mayPoint: boolean): T => {
      if (!shrinks.size && !mayPoint) return entry;
      positions ??= positionsIn(turn);
      const position = positions.get(entry) ?? -1;
      const name = copyName(turn.id, position);
      const isPointer = mayPoint && bytesOfEntry(entry) > SMALLEST_WORTH_A_POINTER;
      const text = isPointer ? shortText(entry, viewer.pathOf(name)) : shrinks.get(`${turn.id} ${position}`);
      if (!text?.includes(name)) return text ? withText(entry, text) : entry;
      view.copies.set(name, redirect(textOf(entry)));
      if (isPointer) view.pointers.add(name);
      return withText(entry, text);
    };
    for (const logged of toSteps(turn.entries)) {
      const place = { turn: turn.id, round: logged.kind === "round" ? rounds++ : rounds };
      // The person's words stay for as long as any round of their turn does.
      if (first && isBefore(place, first) && !isMessage(logged)) continue;
      const isBehindPointers = pointers !== undefined && isBefore(place, pointers);
      let step =
        logged.kind === "round"
          ? withReasoning(
              mapRound(logged, (entry, tool) =>
                shortened(entry, isBehindPointers && !viewer.lastingTools.includes(tool)),
              ),
              (index) => replayed.has(logged.parts[index] as Entry),
            )
          : logged;
      for (const marker of withholds) {
        const isOwnQuestion = isMessage(step) && place.turn === marker.before.turn;
        if (isOwnQuestion || !isBefore(place, marker.before)) continue;
        const hidesParts =
          marker.from && (isMessage(step) ? isBefore(marker.from, place) : !isBefore(place, marker.from));
        step = withholding(step, marker.images ?? [], hidesParts ? (marker.parts ?? []) : []);
      }
      step = step.kind === "round" ? roundWithPaths(step, redirect) : withPaths(step, redirect);
      if (step.kind === "round") step = withInstructions(step, view.instructions);
      view.items.push({ ...place, step, logged, bytes: bytesOfStep(step), isBehindPointers });
    }
  }
  return view;
}

function markersOf({ turns, unrecorded }: Conversation, model: string): Marker[] {
  const recorded = turns.flatMap(({ id, entries }) =>
    entries.filter(isMarker).map((marker) => (marker.kind === "shrink" ? { turn: id, ...marker } : marker)),
  );
  return [...recorded, ...unrecorded].filter((marker) => isFor(model, marker));
}

/** Reasoning goes only to the model that made it, and only while all that came before it is unchanged. */
function replayable({ turns, unrecorded }: Conversation, { model, protocol }: Viewer): Set<Entry> {
  const parts = new Set<Entry>();
  if (unrecorded.length) return parts;
  for (const { entries } of turns.toReversed()) {
    for (const entry of entries.toReversed()) {
      if (isMarker(entry) && isFor(model, entry)) return parts;
      if ("native" in entry && entry.model === model && entry.protocol === protocol) parts.add(entry);
    }
  }
  return parts;
}
