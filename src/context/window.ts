/** The context window: the one owner of what the model is shown. */

import datePrompt from "../../prompts/date.md?raw";
import { type Entry, ofKind } from "../core/entries.ts";
import { localDay } from "../core/format.ts";
import type { ModelRequest } from "../core/model.ts";
import type { Diagnosis } from "../core/provider-error.ts";
import { fill, paragraphs } from "../core/text.ts";
import { turnsBackward } from "../store/log-reader.ts";
import { readSkip } from "../store/skip.ts";
import { compact, compactIfDue, thresholdsOf } from "./compact.ts";
import { dropRefusedPart } from "./fallback.ts";
import { cannotFit, type Fitter, newFitter } from "./fit.ts";
import { HISTORY_BYTES, noHistory, readHistory } from "./history.ts";
import { buildRequest, measure } from "./request.ts";
import { shrinkUnaccepted } from "./shrink.ts";
import { bytesOfTurns, MOST_BYTES_PER_TOKEN } from "./size.ts";
import { type WindowPorts, type WindowSettings, type WindowState, windowOf } from "./state.ts";

/** A quarter of the window, at a cautious three bytes a token. */
const OUTPUT_BYTES_PER_WINDOW_TOKEN = 3 / 4;

export interface ContextWindow {
  /** Takes in what was appended to the log. What comes before the current turn's `user` entry belongs to the last turn. */
  add(entries: Entry[]): void;
  /** The request to send now. Room is made first, where that is due. */
  nextRequest(): Promise<ModelRequest>;
  /** The server answered the last request. */
  accepted(): void;
  /** The server refused the last request. True means: ask again. Throws if it is too large and cannot be made smaller. */
  refused(diagnosis: Diagnosis): boolean;
  /** The reply ran into the end of the window, whose size may be known. True means: ask again. */
  overflowed(limitTokens?: number): boolean;
  /** Keeps what the server rejected out of later context, where it would make every request fail in the same way. */
  leaveOutRejected(isBeyondShrinking: boolean): void;
  /** Summarises the turns older than keep_tokens, or all but the last if none is. Returns how many that was. */
  compactNow(): Promise<number>;
  /** How many bytes of one tool's output the model is shown. */
  outputBytes(): number;
  /** The model's window, where it is known. */
  windowTokens(): number | undefined;
  /** The size of the request as it stands. */
  requestBytes(): number;
  hasEarlierTurns(): boolean;
  /** The offsets of the damaged lines that were met in the log, and that no warning has named yet. */
  damagedLines(): number[];
  describe(): WindowDescription;
}

export interface WindowDescription {
  tokens: number;
  tokensPerByte: number;
  toolBytes: number;
  summaryBytes: number;
  turns: number;
  turnBytes: number;
  /** The tokens at which compaction starts, if it is on. */
  trigger?: number;
  /** Older turns exist that are neither shown nor summarised. */
  leftOut: boolean;
}

/** Reads as much of the log as the model is shown. */
export function openWindow(settings: WindowSettings, ports: WindowPorts): ContextWindow {
  const state = readState(settings, ports);
  const { history } = state;
  /** The trimming and the last attempt of the request that has no reply yet. */
  let asking: { fitter: Fitter; request: ModelRequest } | undefined;

  return {
    add(entries) {
      const kept = history.turns.at(-1);
      for (const entry of entries) {
        if (state.entries.length || entry.kind === "user") state.entries.push(entry);
        else if (kept && kept.id === history.last?.id) kept.entries = [...kept.entries, entry];
      }
    },
    async nextRequest() {
      const fitter = asking?.fitter ?? newFitter(state);
      if (!asking) fitter.beforeSending(await compactIfDue(state));
      asking = { fitter, request: buildRequest(state) };
      return asking.request;
    },
    accepted() {
      asking?.fitter.commit();
      asking = undefined;
    },
    refused(diagnosis) {
      if (!asking) return false;
      if (diagnosis.errorClass !== "too_large") return dropRefusedPart(state, asking.request, diagnosis);
      if (!asking.fitter.afterRejection(diagnosis)) throw cannotFit(diagnosis);
      return true;
    },
    overflowed: (limitTokens) => Boolean(history.turns.length && asking?.fitter.afterRejection({ limitTokens })),
    leaveOutRejected(isBeyondShrinking) {
      const hasActed = state.entries.some(({ kind }) => kind === "tool_call");
      if (hasActed && !isBeyondShrinking) shrinkUnaccepted(state);
      else if (state.entries.length) ports.record({ kind: "exclude", turn: settings.currentTurn, reason: "rejected" });
    },
    async compactNow() {
      const lastTurn = (bytesOfTurns(history.turns.slice(-1)) + 1) * measure(state).density;
      return (await compact(state, Math.max(thresholdsOf(state).keep, lastTurn))) || compact(state, lastTurn);
    },
    outputBytes() {
      const forWindow = Math.floor((windowOf(state) ?? Number.POSITIVE_INFINITY) * OUTPUT_BYTES_PER_WINDOW_TOKEN);
      return Math.min(settings.toolOutputBytes, Math.max(Math.min(forWindow, state.outputCap ?? forWindow), 256));
    },
    windowTokens: () => windowOf(state),
    requestBytes: () => measure(state).bytes,
    hasEarlierTurns: () => history.turns.length > 0,
    damagedLines: () => history.damaged,
    describe() {
      const { historyBytes, density, tokens } = measure(state);
      return {
        tokens,
        tokensPerByte: density,
        toolBytes: JSON.stringify(settings.tools).length,
        summaryBytes: Buffer.byteLength(history.summary?.text ?? ""),
        turns: history.turns.length,
        turnBytes: historyBytes,
        trigger: settings.compaction ? thresholdsOf(state).trigger : undefined,
        leftOut: history.leftOut,
      };
    },
  };
}

function readState(settings: WindowSettings, ports: WindowPorts): WindowState {
  const { files, model, endpoint, currentTurn, isResumed } = settings;
  const skip = files ? readSkip(files.skip, model) : {};
  const maxBytes = Math.max(HISTORY_BYTES, Math.ceil((endpoint.contextTokens ?? 0) * MOST_BYTES_PER_TOKEN));
  const history = files ? readHistory(files.log, skip, { maxBytes }) : noHistory();
  // The date is that of the first turn shown, so that the prompt does not change at midnight.
  const date = localDay(ofKind(history.turns[0]?.entries ?? [], "user")[0]?.time) || localDay(Date.now());
  const [resumed] = files && isResumed ? turnsBackward(files.log) : [];
  return {
    ...settings,
    ...ports,
    system: paragraphs(settings.system, fill(datePrompt, { date })),
    history: { ...history, turns: history.turns.filter(({ id }) => id !== currentTurn) },
    skip,
    entries: resumed?.entries ?? [],
    refused: new Set(),
  };
}
