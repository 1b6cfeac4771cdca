/** What surrounds every turn: the lock and the deadline while it runs, and one result however it ends. */

import { lastRound, standIns, toSteps } from "../context/rounds.ts";
import { ofKind, type Spent } from "../core/entries.ts";
import { AgentError, attempt, type ErrorKind, messageOf } from "../core/errors.ts";
import type { FrontEnd, Status, TurnResult } from "../core/events.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { redact } from "../core/secrets.ts";
import { paragraphs } from "../core/text.ts";
import { NO_LOG } from "../store/log.ts";
import { tellHooks } from "./hooks.ts";
import { withDeadline } from "./limits.ts";
import { lockLog, openTurn } from "./open.ts";
import { shrinkUnaccepted } from "./shrink.ts";
import type { Outcome, Setup, Turn } from "./state.ts";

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
  return {
    status: STATUSES[kind] ?? "failed",
    text: "",
    error: { kind, message: isStop ? "Interrupted." : messageOf(error), transient },
  };
}

/** Runs the work and reports how it ended, as the last event and as the result. */
export async function reported(front: FrontEnd, spent: Spent, work: () => Promise<Outcome>): Promise<TurnResult> {
  const { status, text, ...rest } = await work().catch((error) => failure(error, front.signal));
  const result = { status, text, ...rest, usage: spent.usage };
  front.onEvent?.({ type: "result", ...result });
  return result;
}

/** Runs the work of a turn under its lock. When this returns, all that the turn recorded is safely on disk. */
export async function underLock(setup: Setup, work: (turn: Turn) => Promise<Outcome>): Promise<Outcome> {
  const log = setup.options.history === false ? NO_LOG : await lockLog(setup, setup.options.lockWaitMs);
  const deadline = withDeadline(setup);
  let turn: Turn;
  let outcome: Outcome;
  try {
    turn = await openTurn({ ...setup, signal: deadline.signal }, log);
    outcome = redact(await work(turn).catch((error) => endWith(turn, error)), setup.secrets);
    setup.options.onEnd?.(turn, outcome);
    log.sync();
  } finally {
    deadline.clear();
    log.close();
  }
  await tellHooks({ ...turn, signal: setup.signal }, "onResult", { ...outcome, usage: setup.spent.usage });
  return outcome;
}

/** Keeps what the server rejected out of later context, where it would make every request fail in the same way. */
export function leaveOut(turn: Turn, isBeyondShrinking = false): void {
  const hasActed = turn.entries.some(({ kind }) => kind === "tool_call");
  if (hasActed && !isBeyondShrinking) shrinkUnaccepted(turn);
  else if (turn.entries.length) turn.record({ kind: "exclude", turn: turn.id, reason: "rejected" });
}

function endWith(turn: Turn, error: unknown): Outcome {
  const { errorClass, retryable } = diagnosisOf(error) ?? {};
  const isRejection =
    errorClass === "too_large" || errorClass === "bad_request" || (errorClass === "rate_limit" && !retryable);
  // If the log itself is what failed, the next turn mends it.
  attempt(() => {
    turn.record(...standIns(lastRound(turn.entries)));
    if (isRejection) leaveOut(turn, errorClass === "too_large");
  });
  const outcome = failure(turn.signal.aborted ? turn.signal.reason : error, turn.signal);
  return outcome.status === "limit_reached" && !turn.options.schema ? { ...outcome, text: lastWords(turn) } : outcome;
}

function lastWords({ entries }: Turn): string {
  const texts = toSteps(entries).map((step) =>
    step.kind === "round" ? paragraphs(...ofKind(step.parts, "assistant").map(({ text }) => text.trim())) : "",
  );
  return texts.findLast(Boolean) ?? "";
}
