/** Compaction: the older turns become one summary entry, in a bounded number of bounded requests. */

import compactPrompt from "../../prompts/compact.md?raw";
import compactRequest from "../../prompts/notes/compact-request.md?raw";
import { COMPACTION_DEFAULTS } from "../config/schema.ts";
import { type Entry, type LoggedTurn, ofKind } from "../core/entries.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import { count } from "../core/format.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { fill, paragraphs } from "../core/text.ts";
import { linesBackward } from "../store/log-reader.ts";
import { learnWindow, updateSkip } from "./fit.ts";
import { readHistory } from "./history.ts";
import { measure } from "./request.ts";
import { newestWithin } from "./size.ts";
import { type WindowState, windowOf } from "./state.ts";
import { bothEnds, dialogueLines } from "./transcript.ts";

const MOST_REQUESTS = 4;
const TRIGGER_SHARE_OF_WINDOW = 0.7;
const LARGEST_REQUEST_TOKENS = 80_000;
const LONGEST_SUMMARY_TOKENS = 2500;

interface Thresholds {
  trigger: number;
  keep: number;
}

/**
 * A small model chosen for one run must not shrink the conversation that all others share,
 * so only the configured one's window counts.
 */
export function thresholdsOf(state: WindowState): Thresholds {
  const { trigger_tokens, keep_tokens } = state.compaction || COMPACTION_DEFAULTS;
  const window = state.isStandingModel ? windowOf(state) : undefined;
  const trigger = Math.floor(Math.min(trigger_tokens, (window ?? Number.POSITIVE_INFINITY) * TRIGGER_SHARE_OF_WINDOW));
  return { trigger, keep: Math.min(keep_tokens, trigger / (trigger < trigger_tokens ? 4 : 2)) };
}

/**
 * Compacts if the next request is past the trigger.
 * If that fails, it gives the bytes of history to trim to instead.
 */
export async function compactIfDue(state: WindowState): Promise<number | undefined> {
  if (!state.compaction || !state.askForSummary || state.hasCompacted) return undefined;
  const { trigger, keep } = thresholdsOf(state);
  const { tokens, historyBytes, density } = measure(state);
  // With little to gain, a summary on every turn would cost more than it saves.
  if (tokens <= trigger || historyBytes * density < keep * 1.25) return undefined;
  state.hasCompacted = true;
  try {
    await compact(state, keep);
    return undefined;
  } catch (error) {
    if (state.signal.aborted || (error instanceof AgentError && (error.kind === "limit" || error.kind === "storage")))
      throw error;
    state.notify(
      "warning",
      `The older turns could not be summarised, so they will be left out for now. ${messageOf(error)}`,
    );
    return trigger / 2 / density;
  }
}

/** Summarises all but the newest `keepTokens` of the history, and returns how many turns that was. */
export async function compact(state: WindowState, keepTokens: number): Promise<number> {
  const { history } = state;
  const { density } = measure(state);
  const kept = newestWithin(history.turns, keepTokens / density);
  // Turns that were trimmed are in no summary yet, so they are read again.
  const shownFrom = history.turns[0]?.offset ?? Number.POSITIVE_INFINITY;
  const all = state.files && state.skip.turn ? readHistory(state.files.log, {}).turns : [];
  const trimmed = all.filter(({ id, offset }) => offset < shownFrom && id !== state.currentTurn);
  const older = [...trimmed, ...history.turns.slice(0, history.turns.length - kept.length)];
  if (!older.length) return 0;
  state.notify("compaction", `Summarising ${count(older.length, "older turn")}…`);
  const text = await summarise(state, older, density);
  state.record({
    kind: "summary",
    text,
    before: kept[0]?.id ?? (state.entries.length ? state.currentTurn : undefined),
  });
  if (state.skip.turn) updateSkip(state, { turn: undefined, by: undefined, summary: undefined });
  const [newest] = state.files ? linesBackward(state.files.log) : [];
  Object.assign(history, {
    turns: kept,
    summary: { text, offset: newest?.offset },
    leftOut: false,
    hitBound: false,
  });
  return older.length;
}

async function summarise(state: WindowState, turns: LoggedTurn[], density: number): Promise<string> {
  const entries = turns.flatMap((each) => each.entries);
  let summary = state.history.summary?.text ?? "";
  let budgetTokens = Math.min(LARGEST_REQUEST_TOKENS, (windowOf(state) ?? Number.POSITIVE_INFINITY) * 0.55);
  let pending: string[] | undefined;
  for (let left = MOST_REQUESTS; left > 0 && pending?.length !== 0; left--) {
    const summaryTokens = Math.min(LONGEST_SUMMARY_TOKENS, budgetTokens / 4);
    const room = Math.max(400, budgetTokens / density - Buffer.byteLength(summary + compactPrompt));
    const lines: string[] = pending ?? abridge(entries, room, left);
    const taken = left === 1 ? newestLines(lines, room) : oldestLines(lines, room);
    try {
      summary = await requestSummary(state, summary, taken.join("\n"), summaryTokens);
      pending = left === 1 ? [] : lines.slice(taken.length);
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      if (diagnosis?.errorClass !== "too_large" || left === 1) throw error;
      budgetTokens = Math.min(budgetTokens / 2, (diagnosis.limitTokens ?? budgetTokens) * 0.4);
      if (!diagnosis.limitTokens)
        budgetTokens = Math.min(budgetTokens, (Buffer.byteLength(taken.join("")) * density) / 2);
      if (diagnosis.limitTokens) learnWindow(state, diagnosis.limitTokens);
    }
  }
  return summary;
}

/**
 * The transcript, cut until it fits the requests that are left.
 * Tool traffic goes first, and the person's words last.
 */
function abridge(entries: Entry[], room: number, requests: number): string[] {
  let lines: string[] = [];
  for (const scale of [1, 1 / 4, 1 / 16, 1 / 64]) {
    const lengths: Partial<Record<Entry["kind"], number>> = {
      user: 16_000,
      assistant: 4000,
      tool_call: 400,
      tool_result: 1000,
    };
    lines = dialogueLines(entries, ({ kind }) => {
      const length = Math.min(room / 3, (lengths[kind] ?? 0) * scale);
      return length < 50 ? 0 : length;
    });
    if (Buffer.byteLength(lines.join("\n")) <= room * requests * 0.9) break;
  }
  return newestLines(lines, room * requests * 0.9);
}

/** The last lines that fit a size; at least one. */
function newestLines(lines: string[], bytes: number): string[] {
  let used = 0;
  const tooOld = lines.findLastIndex((line) => {
    used += Buffer.byteLength(line) + 1;
    return used > bytes;
  });
  return lines.slice(Math.min(tooOld + 1, lines.length - 1));
}

const oldestLines = (lines: string[], bytes: number): string[] => newestLines(lines.toReversed(), bytes).reverse();

async function requestSummary(
  state: WindowState,
  previous: string,
  transcript: string,
  tokens: number,
): Promise<string> {
  const text = fill(compactRequest, { previous: previous || "(none)", transcript });
  const system = fill(compactPrompt, { words: Math.floor(tokens / 2) });
  const reply = await state.askForSummary?.({ system, messages: [{ role: "user", text, images: [] }], tools: [] });
  const summary = paragraphs(...ofKind(reply?.parts ?? [], "assistant").map((part) => part.text.trim()));
  if (!summary || reply?.stop !== "done") throw new AgentError("failed", "The model gave no whole summary.");
  return bothEnds(summary, tokens * 8);
}
