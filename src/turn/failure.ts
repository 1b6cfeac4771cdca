/** How a turn ends after an error: what it still records, and which outcome it gives. */

import { type Entry, ofKind } from "../core/entries.ts";
import { AgentError, attempt, type ErrorKind, reportError } from "../core/errors.ts";
import type { Status } from "../core/events.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { lastRound, standIns, toSteps } from "../core/rounds.ts";
import { paragraphs } from "../core/text.ts";
import type { TurnParts } from "./parts.ts";
import type { Recorder } from "./recorder.ts";
import type { Outcome } from "./types.ts";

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

export function endWith({ setup, recorder }: TurnParts, error: unknown): Outcome {
  const { errorClass, retryable, status } = diagnosisOf(error) ?? {};
  const isRejection =
    errorClass === "too_large" ||
    errorClass === "bad_request" ||
    status === 403 ||
    (errorClass === "rate_limit" && !retryable);
  // If the log itself is what failed, the next turn repairs it.
  attempt(() => {
    const round = lastRound(recorder.entries());
    // If an approval could not be applied, the calls stay open so that the person can answer again.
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
