/**
 * The conversation as one model is shown it, with the changes that the next request would make.
 * A change stays a proposal until the server has accepted that request, so a turn that fails costs no context.
 */
import type { Entry, LoggedTurn, Place, SummaryEntry } from "../core/entries.ts";
import { type HeldTurn, holdTurn, upToDate } from "./held-turn.ts";
import type { History } from "./history.ts";
import type { Marker } from "./markers.ts";
import { type Conversation, newViews, type Start, type View, type Viewer } from "./view.ts";

interface Proposals {
  markers: Marker[];
  /** A later start than the recorded one. */
  start?: Start;
}

export interface ShownConversation {
  /** The id of the turn under way, if there is one. */
  currentTurn(): string | undefined;
  turn(id: string): HeldTurn | undefined;
  /** The place after the last round. */
  end(): Place;
  /** With the proposals, and with `more` markers on top of them. */
  view(...more: Marker[]): View;
  /** The same with what trimming has left out. `older` are turns from before those that were read. */
  untrimmedView(older: LoggedTurn[]): View;
  add(entries: Entry[]): void;
  propose(...markers: Marker[]): void;
  proposeStart(start: Start): void;
  /** For a question that leaves no room for the summary. It holds for the rest of this turn, and is not recorded. */
  hideSummary(): void;
  /** Hands over the proposals. The markers count again once they come back through `add`. */
  takeProposals(): Proposals;
}

export function showConversation(
  history: Pick<History, "turns" | "summary">,
  recordedStart: Start | undefined,
  currentTurn: string | undefined,
  viewer: Viewer,
): ShownConversation {
  const turns = history.turns.map(holdTurn);
  const viewOf = newViews(viewer);
  let summary: SummaryEntry | undefined = history.summary;
  let start = recordedStart;
  let proposals: Proposals = { markers: [] };
  let isSummaryHidden = false;
  let cached: View | undefined;

  const conversation = (more: Marker[]): Conversation => ({
    turns: turns.map(upToDate),
    summary,
    isSummaryHidden,
    start: proposals.start ?? start,
    unrecorded: [...proposals.markers, ...more],
  });

  return {
    currentTurn: () => currentTurn,
    turn(id) {
      const found = turns.findLast((each) => each.id === id);
      return found && upToDate(found);
    },
    end() {
      const { id = "", steps = [] } = turns.map(upToDate).at(-1) ?? {};
      return { turn: id, round: steps.filter(({ logged }) => logged.kind === "round").length };
    },
    view(...more) {
      if (more.length) return viewOf(conversation(more));
      cached ??= viewOf(conversation([]));
      return cached;
    },
    untrimmedView(older) {
      const known = new Set(turns.map(({ id }) => id));
      const all = [...older.filter(({ id }) => !known.has(id)).map(holdTurn), ...turns];
      return viewOf({ ...conversation([]), turns: all.map(upToDate), start: undefined, isSummaryHidden: false });
    },
    add(entries) {
      cached = undefined;
      for (const entry of entries) {
        if (entry.kind === "user") {
          currentTurn = entry.id ?? "";
          turns.push(holdTurn({ id: currentTurn, entries: [] }));
        }
        turns.at(-1)?.entries.push(entry);
        if (entry.kind !== "summary") continue;
        [summary, isSummaryHidden] = [entry, false];
        start = proposals.start = undefined;
        if (!entry.before) turns.length = 0;
      }
    },
    propose(...markers) {
      cached = undefined;
      proposals.markers.push(...markers);
    },
    proposeStart(later) {
      cached = undefined;
      proposals.start = later;
    },
    hideSummary() {
      cached = undefined;
      isSummaryHidden = true;
    },
    takeProposals() {
      const taken = proposals;
      if (taken.markers.length) cached = undefined;
      start = taken.start ?? start;
      proposals = { markers: [] };
      return taken;
    },
  };
}
