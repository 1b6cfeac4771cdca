/** Carries out the steps that make room, and keeps this model's hint in the skip file up to date. */
import type { SummaryEntry } from "../core/entries.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import { count } from "../core/format.ts";
import type { ModelRequest } from "../core/model.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { paragraphs } from "../core/text.ts";
import { type Skip, storedForm } from "../store/skip.ts";
import type { Capacity } from "./capacity.ts";
import { bytesOfItems, cutKeeping, olderThan, placeOf } from "./cuts.ts";
import { describeItems } from "./describe.ts";
import { factsOf } from "./facts.ts";
import type { History } from "./history.ts";
import type { Item } from "./items.ts";
import { onlyFor, pointIfDue, type Room, shortenToFit, summaryCut, summaryDue, trimmingCut } from "./room.ts";
import type { WindowPorts, WindowSettings } from "./settings.ts";
import type { Start } from "./view.ts";

/** At the bound on reading, keep less than all, so that the start can stay where it is for the next turns. */
const SHARE_KEPT_AT_BOUND = 0.75;
/** If pointers leave the window fuller than this and no summary will follow, it is trimmed too, or it would soon be full again. */
const FULLEST_AFTER_POINTERS = 0.85;
const MOST_FACT_BYTES = 6000;

interface Compactor {
  /** Proposes what the next request needs. A summary is recorded at once, as it has been paid for. */
  makeRoom(): Promise<void>;
  /** The server took this request. `movedStart` is set if trimming moved the start for it. */
  accepted(sent: { request: ModelRequest; bytes: number }, movedStart: Start | undefined): void;
  /** Saves what is now known of the window. */
  saveLearnt(): void;
  compactNow(): Promise<number>;
}

export function newCompactor(
  room: Room,
  capacity: Capacity,
  history: History,
  settings: WindowSettings,
  ports: WindowPorts,
): Compactor {
  const { shown, measure } = room;
  let skip: Skip = {
    ...(history.stoppedAt === "skip" && ports.skip),
    summary: history.stoppedAt ? (history.summaryOffset ?? null) : undefined,
    gaps: history.gaps.length ? history.gaps : undefined,
    learnt: ports.skip.learnt,
    accepted: ports.skip.accepted,
  };
  let written = JSON.stringify(storedForm(ports.skip));
  let isAtBound = history.stoppedAt === "bound";
  /** The last request that the server took, which its cache now holds. */
  let cached: { request: ModelRequest; bytes: number } | undefined;
  /** The size of the request for which a summary failed. The next try waits until much has been added. */
  let failedAtBytes: number | undefined;

  function updateSkip(changes: Skip): void {
    skip = { ...skip, ...changes };
    const wanted = JSON.stringify(storedForm(skip));
    if (wanted !== written) ports.writeSkip(skip);
    written = wanted;
  }

  const facts = (items: Item[], ...earlier: (SummaryEntry["facts"] | undefined)[]): SummaryEntry["facts"] =>
    factsOf(
      items,
      earlier.filter((each) => each !== undefined),
      settings.reminders,
      Math.min(MOST_FACT_BYTES, measure.thresholds().trigger / 16),
    );

  function trim(cut: number): void {
    const { items, start } = shown.view();
    const first = items[cut];
    if (!first || (!olderThan(items, cut).length && !isAtBound)) return;
    isAtBound = false;
    shown.proposeStart({ ...placeOf(first), facts: facts(olderThan(items, cut), start?.facts) });
    shown.propose({ kind: "forget_reasoning" });
  }

  /** Summarises all before the cut, and returns what that was. */
  async function summarise(cut: number): Promise<Item[]> {
    const { askForSummary: ask } = ports;
    if (!ask) return [];
    const view = shown.view();
    const first = view.items[cut];
    // Turns that were trimmed are in no summary yet, so they are read again.
    const trimmed = history.stoppedAt === "skip" && view.start ? ports.readHistory({ gaps: skip.gaps }).turns : [];
    const { items, summary: previous } = shown.untrimmedView(trimmed);
    const end = first ? items.findIndex((item) => sameRound(item, first)) : items.length;
    const older = items.slice(0, end);
    const leaving = olderThan(items, end);
    if (!leaving.length) return [];
    ports.notify("compaction", `Summarising ${describeItems(leaving, first?.turn)}…`);
    // A request that asks for an answer under a schema would get the summary in that form too.
    const isCached = settings.isCaching && !settings.hasAnswerSchema && !view.start && view.summary === previous;
    const { writeSummary } = await import("./summary.ts");
    const { text, hasSeenAll, unread } = await writeSummary({
      steps: older.map(({ step }) => step),
      previous: previous?.text ?? "",
      // On the Messages protocol, forbidding calls would cost the cache.
      cached: isCached && cached ? { ...cached, mayForbidCalls: settings.protocol !== "anthropic" } : undefined,
      capacity,
      ask,
    });
    const gap = unread && `The oldest ${count(unread, "message")} did not fit, and the summary does not cover them.`;
    if (gap) ports.notify("warning", `${gap} A search of the history still finds them.`);
    ports.record({
      kind: "summary",
      text: paragraphs(text, gap || undefined),
      before: first?.turn,
      round: first?.round || undefined,
      through: hasSeenAll ? shown.currentTurn() : undefined,
      facts: facts(older, previous?.facts),
      model: shown.currentTurn() === undefined ? undefined : onlyFor(room),
    });
    [cached, isAtBound] = [undefined, false];
    updateSkip({ turn: undefined, summary: undefined, accepted: capacity.largestAccepted() });
    return older;
  }

  async function makeRoomAtTrigger(): Promise<void> {
    const { trigger } = measure.thresholds();
    const wasOver = measure.bytesOf(shown.view()) > trigger;
    const due = summaryDue(room, { hasPointed: pointIfDue(room), wasOver });
    const bare = { ...shown.view(), summary: undefined, start: undefined };
    // A question that can never fit must not cost the earlier turns.
    if (!due || measure.fixedBytesOf(bare, shown.currentTurn()) > capacity.limitBytes()) return;
    const bytes = measure.bytesOf(shown.view());
    if (failedAtBytes && (due.isEarly || Math.abs(bytes - failedAtBytes) < trigger / 4)) return;
    try {
      await summarise(due.cut);
      failedAtBytes = undefined;
    } catch (error) {
      if (!diagnosisOf(error) && !(error instanceof AgentError && error.kind === "failed")) throw error;
      failedAtBytes = bytes;
      ports.notify(
        "warning",
        `The older turns could not be summarised, and it will be tried again later. ${messageOf(error)}`,
      );
    }
  }

  /** Takes ever more costly steps until the request fits: pointers and shorter results, trimming, and hiding the summary. */
  function fitWindow(limit: number): void {
    const bytes = (): number => measure.bytesOf(shown.view());
    if (bytes() <= limit) return;
    const newest = shown.view().items.at(-1)?.bytes;
    shortenToFit(room, limit);
    if (bytes() > limit) shown.propose({ kind: "forget_reasoning" });
    const isShortened = shown.view().items.at(-1)?.bytes !== newest;
    const willSummarise = settings.isCompacting && !failedAtBytes && !measure.thresholds().isForOneRun;
    if (bytes() > limit * (isShortened || willSummarise ? 1 : FULLEST_AFTER_POINTERS)) trim(trimmingCut(room, limit));
    if (bytes() > limit) shortenToFit(room, limit);
    if (bytes() > limit) shown.hideSummary();
  }

  return {
    async makeRoom() {
      if (settings.isCompacting) await makeRoomAtTrigger();
      if (isAtBound) {
        const { items } = shown.view();
        const keep = bytesOfItems(items) * SHARE_KEPT_AT_BOUND;
        trim(cutKeeping(items, { current: shown.currentTurn(), keep, most: keep, dropsOlder: true }));
      }
      fitWindow(capacity.limitBytes());
    },
    accepted(sent, start) {
      cached = sent;
      const summary =
        skip.summary ?? (shown.view().summary === history.summary ? (history.summaryOffset ?? null) : undefined);
      updateSkip({
        learnt: capacity.learnt(),
        ...(start && { ...start, by: shown.currentTurn(), summary, accepted: capacity.largestAccepted() }),
      });
    },
    saveLearnt: () => updateSkip({ learnt: capacity.learnt() }),
    async compactNow() {
      const { items } = shown.view();
      const lastTurn = items.findLastIndex(({ step }) => step.kind === "user");
      const cut = summaryCut(room, measure.thresholds().keep);
      // The last turn stays, unless it is by itself more than is to be kept.
      const older = await summarise(cut || Math.max(0, lastTurn));
      return new Set(older.map(({ turn }) => turn)).size;
    },
  };
}

const sameRound = (a: Item, b: Item): boolean =>
  a.turn === b.turn && a.round === b.round && a.step.kind === b.step.kind;
