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
import { addToOutbox, deliver } from "./delivery.ts";
import { newItem, readInbox, type Sender } from "./inbox-file.ts";
import { deleteJob, type Job, jobFile, readJob, saveJob } from "./job-files.ts";
import { changedPaths, changesText, interruptedText, isQuiet, outcomeLine, outcomeText } from "./outcome.ts";
import type { TaskContext } from "./task.ts";
import { unattended } from "./unattended.ts";

const RETRY_WAITS_MS = [15_000, 60_000, 300_000];
/** How far back in the inbox to look for the answer of a job whose runner died. */
const RECENT_ITEMS = 200;
/** Short, because a job cannot be cancelled while it waits for its session. It is simply tried again later. */
const SESSION_WAIT_MS = 2000;
const CONFIG_FAULT_WAIT_MS = 60_000;

const senderOf = ({ session, kind, id }: Job): Sender => ({
  session,
  source: `${kind === "followup" ? "follow-up" : "job"} ${id}`,
});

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
  const sender = senderOf(job);
  const answered = readInbox(state, RECENT_ITEMS).items.find(({ id }) => id === job.id);
  if (answered) addToOutbox(context, newItem(sender, answered.status, answered.text, job.id));
  else deliver(context, newItem(sender, "interrupted", interruptedText(sender), job.id));
  deleteJob(state, job.id);
  context.log(`${sender.source}: its runner had died`);
}

async function runClaimed(context: TaskContext, job: Job): Promise<void> {
  const { state } = context.runtime.paths;
  const sender = senderOf(job);
  const postpone = (waitMs: number, changes: Partial<Job>): void =>
    saveJob(state, { ...job, due: new Date(Date.now() + waitMs).toISOString(), ...changes });
  let turn: string | undefined;
  const front = unattended(context, sender, (started) => {
    turn = started;
    saveJob(state, { ...job, running: true });
  });
  const { result, spent, changed } = await turnFor(context, job, front);
  const { status, error } = result;
  // It never got the session, so it is still due.
  if (!turn && (status === "busy" || status === "interrupted")) return;

  if (!turn && error?.kind === "usage") {
    const text = `The ${sender.source} cannot start, and waits: ${error.message}`;
    if (!job.hasTold) deliver(context, newItem(sender, "failed", text));
    return postpone(CONFIG_FAULT_WAIT_MS, { hasTold: true });
  }

  const count = job.retry?.count ?? 0;
  const waitMs = RETRY_WAITS_MS[count];
  if (error?.transient && waitMs) {
    postpone(waitMs, { retry: { count: count + 1, turn: turn ?? job.retry?.turn, spent, changed } });
    return context.log(`${sender.source}: goes on in ${formatDuration(waitMs)}, as ${error.message}`);
  }

  // A person who booked a job expects an answer. A follow-up may have nothing to say.
  const hasNews = job.kind === "job" || !isQuiet(result);
  const text = paragraphs(hasNews && outcomeText(sender, result), changesText(sender, changed));
  if (hasNews || changed.length) deliver(context, newItem(sender, status, text, job.id));
  deleteJob(state, job.id);
  context.log(outcomeLine(sender, result));
}

/** Runs the job's turn, or goes on with the one that a provider's failure stopped. The turn adds to `spent`. */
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
