/**
 * What a model is shown of a conversation. It is a function of the log's entries and the start that trimming has set,
 * so every process that reads the same log sends the same bytes.
 */
import { type Entry, type Facts, ofKind, type Place, type SummaryEntry } from "../core/entries.ts";
import { isMessage } from "../core/rounds.ts";
import { summaryKey } from "../core/summaries.ts";
import { towardsOwnCopies } from "../store/saved-paths.ts";
import type { HeldTurn } from "./held-turn.ts";
import { copyName, type Item, newItemCache, type Shaping } from "./items.ts";
import { isFor, isMarker, type Marker } from "./markers.ts";
import { withPaths } from "./step-forms.ts";

/** Where the context starts after trimming, and what is noted of the part before that. */
export interface Start extends Place {
  facts?: Facts;
}

export interface Conversation {
  turns: HeldTurn[];
  summary?: SummaryEntry;
  isSummaryHidden?: boolean;
  start?: Start;
  /** Markers that are only proposed. They count as if they stood at the end of the log. */
  unrecorded: Marker[];
}

export interface Viewer extends Pick<Shaping, "lastingTools" | "pathOf"> {
  model: string;
  protocol: string;
}

export interface View {
  summary?: SummaryEntry;
  start?: Start;
  items: Item[];
}

/** Makes views. A long turn needs several in every round, so an item is made once and shared by all that show it. */
export function newViews(viewer: Viewer): (conversation: Conversation) => View {
  const { lastingTools, pathOf } = viewer;
  const redirect = towardsOwnCopies(pathOf("any.txt"));
  const itemsUnder = newItemCache();
  return (conversation) => {
    const { turns, summary, start, unrecorded } = conversation;
    const order = new Map<string, number>();
    for (const [index, { id }] of turns.entries()) order.set(id, index);
    /** A turn that was not read is older than all that were. */
    const isBefore = (a: Place, b: Place): boolean =>
      a.turn === b.turn ? a.round < b.round : (order.get(a.turn) ?? -1) < (order.get(b.turn) ?? -1);
    const markers = [...turns.flatMap((turn) => turn.markers), ...unrecorded].filter((each) =>
      isFor(viewer.model, each),
    );
    const pointers = ofKind(markers, "pointers").at(-1)?.before;
    const withholds = ofKind(markers, "withhold");
    const shrinks = ofKind(markers, "shrink");
    const summaryEnd = summary?.before ? { turn: summary.before, round: summary.round ?? 0 } : undefined;
    // Trimming counts only where it leaves out more than the summary covers.
    const isTrimmed = start !== undefined && !(summaryEnd && !isBefore(summaryEnd, start));
    const first = isTrimmed ? start : summaryEnd;
    const shownSummary = summary && withPaths(summary, redirect);
    // A marker may have been made in the original session or in this fork, so it may name either form.
    const isWithheld = [summary, shownSummary].some(
      (form) => form && withholds.some((each) => each.summary === summaryKey(form)),
    );
    const itemFor = itemsUnder([...shrinks, ...withholds], {
      lastingTools,
      pathOf,
      redirect,
      shrinks: new Map(shrinks.map(({ turn = "", position, text }) => [copyName(turn, position), text])),
      withholds,
      replayed: replayable(conversation, viewer),
      isBefore,
    });
    const items: Item[] = [];
    for (const { steps } of turns.slice(first ? (order.get(first.turn) ?? 0) : 0)) {
      for (const step of steps) {
        // The person's words stay for as long as any round of their turn does.
        if (first && isBefore(step, first) && !isMessage(step.logged)) continue;
        items.push(itemFor(step, pointers !== undefined && isBefore(step, pointers)));
      }
    }
    return {
      summary: conversation.isSummaryHidden || isWithheld ? undefined : shownSummary,
      start: isTrimmed ? start : undefined,
      items,
    };
  };
}

/** The whole texts behind a view's pointers and shortened results. */
export const copiesIn = ({ items }: View): Item["copies"] => items.flatMap(({ copies }) => copies);

/** The names of the copies of which nothing but the pointer is shown. */
export const pointersIn = (view: View): Set<string> =>
  new Set(copiesIn(view).flatMap(({ name, isPointer }) => (isPointer ? name : [])));

/** True if these instructions are shown with a result. */
export const showsInstructions = ({ items }: View, text: string): boolean =>
  items.some(
    ({ step }) =>
      step.kind === "round" &&
      step.calls.some(({ result }) => result?.instructions?.some((each) => each.text === text)),
  );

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
