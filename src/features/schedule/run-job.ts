/** Runs one job, on exactly one runner, and never repeats its tool calls. */

import jobNote from "../../../prompts/notes/job.md?raw";
import again from "../../../prompts/notes/job-again.md?raw";
import type { Spent } from "../../core/entries.ts";
import type { FrontEnd, TurnResult } from "../../core/events.ts";
import { formatDuration, localTime } from "../../core/format.ts";
import { fill, paragraphs } from "../../core/text.ts";
import { ifUnlocked } from "../../store/lock.ts";
import { nothingSpent } from "../../turn/budget.ts";
import { continueTurn } from "../../turn/resume.ts";
import { storedSettings } from "../../turn/stored-settings.ts";
import { runTurn } from "../../turn/turn.ts";
import type { TurnOptions } from "../../turn/types.ts";
import { deliver, post } from "./delivery.ts";
import { readInbox } from "./inbox-file.ts";
import { deleteJob, type Job, jobFile, readJob, saveJob } from "./job-files.ts";
import { changedPaths, changesText, interruptedText, isQuiet, newItem, outcomeText, unattended } from "./outcome.ts";
import type { TaskContext } from "./task.ts";

const RETRY_WAITS_MS = [15_000, 60_000, 300_000];
const RECENT_ITEMS = 200;
/** Short, as a job cannot be cancelled while it waits. It stays due. */
const SESSION_WAIT_MS = 2000;
const CONFIG_FAULT_WAIT_MS = 60_000;

const sourceOf = ({ kind, id }: Job): string => `${kind === "followup" ? "follow-up" : "job"} ${id}`;

/** Runs the job if it is still due and no other runner has it. */
export function runJob(context: TaskContext, id: string): Promise<boolean> {
  const { state } = context.runtime.paths;
  return ifUnlocked(jobFile(state, id), async () => {
    const job = readJob(state, id);
    if (job?.running) settleCrashedJob(context, job);
    else if (job && Date.parse(job.due) <= Date.now()) await runClaimed(context, job);
  });
}

/** Its runner died. If that was after the answer reached the inbox, only the delivery is left to do. */
function settleCrashedJob(context: TaskContext, job: Job): void {
  const { state } = context.runtime.paths;
  const source = sourceOf(job);
  const answered = readInbox(state, RECENT_ITEMS).items.find(({ id }) => id === job.id);
  if (answered) post(context, newItem({ session: job.session, source }, answered.status, answered.text, job.id));
  else deliver(context, newItem({ session: job.session, source }, "interrupted", interruptedText(source), job.id));
  deleteJob(state, job.id);
  context.log(`${source}: its runner had died`);
}

async function runClaimed(context: TaskContext, job: Job): Promise<void> {
  const { state } = context.runtime.paths;
  const origin = { session: job.session, source: sourceOf(job) };
  let turn: string | undefined;
  const front = unattended(context, origin, (started) => {
    turn = started;
    saveJob(state, { ...job, running: true });
  });
  const { result, spent, changed } = await turnFor(context, job, front);
  // It never got the session, so it is still due.
  if (!turn && (result.status === "busy" || result.status === "interrupted")) return;

  if (!turn && result.error?.kind === "usage") {
    if (!job.hasTold)
      deliver(
        context,
        newItem(origin, "failed", `The ${origin.source} cannot start, and waits: ${result.error.message}`),
      );
    return saveJob(state, { ...job, hasTold: true, due: new Date(Date.now() + CONFIG_FAULT_WAIT_MS).toISOString() });
  }

  const count = job.retry?.count ?? 0;
  const waitMs = result.error?.transient ? RETRY_WAITS_MS[count] : undefined;
  if (waitMs) {
    saveJob(state, {
      ...job,
      due: new Date(Date.now() + waitMs).toISOString(),
      retry: { count: count + 1, turn: turn ?? job.retry?.turn, spent, changed },
    });
    context.log(`${origin.source}: goes on in ${formatDuration(waitMs)}, as ${result.error?.message}`);
    return;
  }
  const hasNews = job.kind === "job" || !isQuiet(result);
  const text = paragraphs(hasNews && outcomeText(origin.source, result), changesText(origin, changed));
  if (hasNews || changed.length) deliver(context, newItem(origin, result.status, text, job.id));
  deleteJob(state, job.id);
  context.log(`${origin.source}: ${result.status}${result.error ? `: ${result.error.message}` : ""}`);
}

async function turnFor(
  { runtime }: TaskContext,
  job: Job,
  front: FrontEnd,
): Promise<{ result: TurnResult; spent: Spent; changed: string[] }> {
  let changed = job.retry?.changed ?? [];
  const spent = job.retry?.spent ?? nothingSpent();
  const options: TurnOptions = {
    ...storedSettings(job.settings),
    yes: false,
    session: job.session,
    origin: job.kind,
    spent,
    lockWaitMs: SESSION_WAIT_MS,
    onEnd(recorder) {
      changed = [...new Set([...changed, ...changedPaths(recorder.entries())])];
    },
  };
  const kind = job.kind === "followup" ? "follow-up that you booked" : "job";
  const text = fill(jobNote, { kind, prompt: job.prompt, time: localTime(Date.now()), booked: localTime(job.created) });
  const earlier = job.retry?.turn;
  const result = await (earlier
    ? continueTurn(runtime, earlier, paragraphs(text, fill(again)), options, front)
    : runTurn(runtime, { text }, options, front));
  return { result, spent, changed };
}
