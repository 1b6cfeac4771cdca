/**
 * Makes a request fit the window: first whole old turns go, then the current
 * turn's oldest results, then the summary.
 */

import { count, grouped } from "../core/format.ts";
import { type Diagnosis, ProviderError } from "../core/provider-error.ts";
import type { Skip } from "../store/skip.ts";
import { withShrinks } from "./history.ts";
import { measure } from "./request.ts";
import { shrinkOldest } from "./shrink.ts";
import { bytesOf, MOST_BYTES_PER_TOKEN, newestWithin } from "./size.ts";
import type { WindowState } from "./state.ts";
import { historyAllowance } from "./trim.ts";

/** With no numbers to go by, a turn this large that outweighs all before it is taken to be the cause. */
const SUSPECT_TURN_BYTES = 8192;
/** At the byte bound, keep less than all, so that the start can stay where it is for the next turns. */
const SHARE_KEPT_AT_BOUND = 0.75;
/**
 * A turn that is too large alone is shrunk to the first share of the window.
 * Up to the second, its history can stay.
 */
const SHARE_AFTER_SHRINKING = 0.6;
const SHARE_WITH_HISTORY = 0.8;

type Numbers = Pick<Diagnosis, "limitTokens" | "sentTokens">;

export interface Fitter {
  /** Trims to a window that is known in advance, and to `historyBytes` if given. */
  beforeSending(historyBytes?: number): void;
  /** Makes the request smaller, and says whether that was possible. */
  afterRejection(numbers: Numbers): boolean;
  /** Saves and reports the trimming. Only for once a reply has come, so that a failed turn costs no context. */
  commit(): void;
}

/** The trimming for one request of a turn. */
export function newFitter(state: WindowState): Fitter {
  const { history } = state;
  let dropped = 0;
  let shrunkResults = 0;
  let missedBefore = false;
  let forgetsReasoning = false;

  /** Signed reasoning is bound to all that came before it, so a trim ends its use. */
  function forgetReasoning(): void {
    if (forgetsReasoning || (!dropped && !shrunkResults)) return;
    forgetsReasoning = [...history.turns, state].some(({ entries }) =>
      entries.some(({ kind }) => kind === "reasoning"),
    );
    if (forgetsReasoning) state.entries.push({ kind: "forget_reasoning" });
  }

  function keepNewest(turns: WindowState["history"]["turns"]): void {
    dropped += history.turns.length - turns.length;
    history.turns = turns;
    history.leftOut ||= dropped > 0;
  }

  function shrink(bytesToFree: number, isWindowKnown: boolean): boolean {
    const sizes = shrinkOldest(state, bytesToFree);
    shrunkResults += sizes.length;
    // Otherwise the model would follow the pointer, and get a page that is just as large.
    if (sizes.length && !isWindowKnown) state.outputCap = Math.floor(Math.max(...sizes) / 2);
    return sizes.length > 0;
  }

  /** For a turn that the numbers show to be too large by itself. */
  function shrinkToWindow(limitBytes: number): boolean {
    const before = measure(state).fixedBytes;
    if (before <= limitBytes || !shrink(before - limitBytes * SHARE_AFTER_SHRINKING, true)) return false;
    const { bytes, fixedBytes } = measure(state);
    if (bytes > limitBytes * SHARE_WITH_HISTORY) keepNewest(newestWithin(history.turns, (limitBytes - fixedBytes) / 2));
    return true;
  }

  function dropOldTurns(bytesToKeep: number): boolean {
    if (!history.turns.length) return false;
    keepNewest(newestWithin(history.turns.slice(1), bytesToKeep));
    return true;
  }

  function dropSummary(): boolean {
    if (!history.summary || state.refused.has("summary")) return false;
    state.refused.add("summary");
    state.notify("trim", "To fit the context, this turn goes without the summary of earlier ones.");
    history.leftOut = true;
    return true;
  }

  /** Takes the first step that makes the request smaller. */
  function reduce({ limitTokens, sentTokens }: Numbers): boolean {
    const size = measure(state);
    const turnBytes = bytesOf(withShrinks(state.entries));
    const halveTurn = (): boolean => shrink(turnBytes / 2, limitTokens !== undefined);
    const hasShrunk = limitTokens
      ? shrinkToWindow(limitTokens / (sentTokens ? sentTokens / size.bytes : size.density))
      : turnBytes > Math.max(SUSPECT_TURN_BYTES, size.historyBytes) && halveTurn();
    return (
      hasShrunk ||
      dropOldTurns(historyAllowance({ ...size, limitTokens, sentTokens, missedBefore })) ||
      halveTurn() ||
      dropSummary()
    );
  }

  function fitTo(window: number): void {
    const limitTokens = window - Math.min(state.endpoint.maxOutputTokens ?? window / 8, window / 4);
    while (measure(state).tokens > limitTokens && reduce({ limitTokens }));
    const { bytes, tokens } = measure(state);
    const sizes = `about ${grouped(tokens)} tokens, and the window of ${state.model} is ${grouped(window)}`;
    if (bytes / MOST_BYTES_PER_TOKEN > window) throw cannotFit({ errorClass: "too_large", detail: `it has ${sizes}` });
    if (tokens > window) state.notify("warning", `The request has ${sizes}. The server may cut it without saying so.`);
  }

  return {
    beforeSending(historyBytes) {
      if (historyBytes !== undefined) keepNewest(newestWithin(history.turns, historyBytes));
      if (history.hitBound)
        keepNewest(history.turns.slice(Math.floor(history.turns.length * (1 - SHARE_KEPT_AT_BOUND))));
      if (history.hitBound) dropped ||= 1;
      history.hitBound = false;
      if (state.endpoint.contextTokens) fitTo(state.endpoint.contextTokens);
      forgetReasoning();
    },
    afterRejection(numbers) {
      if (numbers.limitTokens) learnWindow(state, numbers.limitTokens);
      const isSmaller = reduce(numbers);
      missedBefore = numbers.sentTokens !== undefined;
      forgetReasoning();
      return isSmaller;
    },
    commit() {
      if (!dropped && !shrunkResults) return;
      const what = [
        dropped && `left out ${count(dropped, "older turn")}`,
        shrunkResults && `shortened ${count(shrunkResults, "tool result")}`,
      ];
      state.notify(
        "trim",
        `To fit the context of ${state.model}, ${what.filter(Boolean).join(" and ")}. The log keeps everything.`,
      );
      if (dropped)
        updateSkip(state, {
          turn: history.turns[0]?.id ?? state.currentTurn,
          by: state.currentTurn,
          summary: history.summary?.offset,
        });
      if (forgetsReasoning) state.record({ kind: "forget_reasoning" });
    },
  };
}

/** The error for a request that is too large with nothing left to take out. */
export const cannotFit = (diagnosis: Diagnosis): ProviderError =>
  new ProviderError(
    `This turn does not fit the model's context, even with no earlier turns (${diagnosis.detail}). Send less, or use a model or server with a larger window.`,
    diagnosis,
  );

/** Changes this model's hint in the skip file. */
export function updateSkip(state: WindowState, changes: Skip): void {
  state.skip = { ...state.skip, ...changes };
  state.writeSkip(state.skip);
}

/** Remembers the window that a rejection revealed. */
export const learnWindow = (state: WindowState, window: number): void =>
  updateSkip(state, { window, learnt: Date.now() });
