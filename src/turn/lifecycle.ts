/** What surrounds every turn: the lock and the deadline while it runs, and one result however it ends. */

import { tellHooks } from "../calls/hooks.ts";
import { type Entry, type LoggedTurn, ofKind, type Spent } from "../core/entries.ts";
import { AgentError, attempt, type ErrorKind, reportError } from "../core/errors.ts";
import type { FrontEnd, Status, TurnResult } from "../core/events.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { lastRound, standIns, toSteps } from "../core/rounds.ts";
import { redactContent } from "../core/secrets.ts";
import { paragraphs } from "../core/text.ts";
import { NO_LOG } from "../store/log.ts";
import { removeScratch } from "../store/spill.ts";
import { openBudget } from "./budget.ts";
import { lockLog } from "./lock.ts";
import { openTurnWindow } from "./open-window.ts";
import type { TurnParts } from "./parts.ts";
import { openRecorder, type Recorder } from "./recorder.ts";
import { requestReply } from "./request-reply.ts";
import { hookScope } from "./scopes.ts";
import { endSteering } from "./steering.ts";
import { gatherToolkit, type Toolkit } from "./toolkit.ts";
import type { Outcome, Setup } from "./types.ts";

const STATUSES: Partial<Record<ErrorKind, Status>> = {
  busy: "busy",
  limit: "limit_reached",
  interrupted: "interrupted",
};

/** The outcome that an error stands for. */
export function failure(error: unknown, signal?: AbortSignal): Outcome {
  const isStop = signal?.aborted && !(error instanceof AgentError && error.kind === "limit");
  const kind = isStop ? "interrupted" : error instanceof AgentError ? error.kind : "failed";
  const diagnosis = diagnosisOf(error);
  const transient = diagnosis?.retryable || diagnosis?.errorClass === "network" || undefined;
  const stop = error instanceof AgentError ? error.stop : undefined;
  return {
    status: STATUSES[kind] ?? "failed",
    text: "",
    error: { kind, message: isStop ? "Interrupted." : reportError(error), transient, stop },
  };
}

/** Runs the work and gives how it ended twice: as the last event and as the result. */
export async function withResultEvent(
  front: FrontEnd,
  spent: Spent,
  work: () => Promise<Outcome>,
): Promise<TurnResult> {
  const { status, text, ...rest } = await work().catch((error) => failure(error, front.signal));
  const result = { status, text, ...rest, usage: spent.usage };
  front.onEvent?.({ type: "result", ...result });
  return result;
}

/**
 * Runs the work of a turn under its lock. When this returns, all that the turn recorded is safely on disk.
 * The turn is a new one, unless `findResumed` gives a logged turn to go on with.
 */
export async function underLock(
  given: Setup,
  spent: Spent,
  work: (turn: TurnParts) => Promise<Outcome>,
  findResumed?: () => LoggedTurn | undefined,
): Promise<Outcome> {
  const log = given.options.history === false ? NO_LOG : await lockLog(given, given.options.lockWaitMs);
  const budget = openBudget(given, spent);
  const deadline = budget.withDeadline(given.signal);
  const setup = { ...given, signal: deadline.signal };
  let toolkit: Toolkit;
  let outcome: Outcome;
  try {
    toolkit = await gatherToolkit(setup);
    const recorder = openRecorder(setup, log, findResumed?.());
    const asker = { setup, toolkit, budget };
    const window = openTurnWindow(
      setup,
      toolkit,
      recorder,
      async (request) => (await requestReply(asker, request)).reply,
    );
    const turn = { setup, toolkit, window, recorder, budget };
    outcome = redactContent(await work(turn).catch((error) => endWith(turn, error)), setup.secrets);
    // If the log has failed, the messages stay where the next turn finds them.
    attempt(() => endSteering(turn));
    setup.options.onEnd?.(recorder, outcome);
    recorder.sync();
  } finally {
    deadline.clear();
    log.close();
    removeScratch(given.files.output);
  }
  await tellHooks(hookScope(given, toolkit), "onResult", { ...outcome, usage: spent.usage });
  return outcome;
}

function endWith({ setup, recorder }: TurnParts, error: unknown): Outcome {
  const { errorClass, retryable, status } = diagnosisOf(error) ?? {};
  const isRejection =
    errorClass === "too_large" ||
    errorClass === "bad_request" ||
    status === 403 ||
    (errorClass === "rate_limit" && !retryable);
  // If the log itself is what failed, the next turn repairs it.
  attempt(() => {
    const round = lastRound(recorder.entries());
    // An answer that could not be applied leaves its pause open.
    if (!round?.pause) recorder.record(...standIns(round));
    if (isRejection) leaveOutRejected(recorder);
  });
  const outcome = failure(setup.signal.aborted ? setup.signal.reason : error, setup.signal);
  return outcome.status === "limit_reached" && !setup.options.schema
    ? { ...outcome, text: lastWords(recorder.entries()) }
    : outcome;
}

/** A rejected message would fail every later request too, so its turn is left out. A turn that acted always stays. */
export function leaveOutRejected({ entries, record, turnId }: Recorder): void {
  const hasActed = ofKind(entries(), "tool_result").some(({ status }) => status !== "not_started");
  if (entries().length && !hasActed) record({ kind: "exclude", turn: turnId, reason: "rejected" });
}

function lastWords(entries: readonly Entry[]): string {
  const texts = toSteps(entries).map((step) =>
    step.kind === "round" ? paragraphs(...ofKind(step.parts, "assistant").map(({ text }) => text.trim())) : "",
  );
  return texts.findLast(Boolean) ?? "";
}
