/** The `jobs` commands. */

import { existsSync } from "node:fs";
import { AgentError } from "../../core/errors.ts";
import { columns } from "../../core/format.ts";
import { redact } from "../../core/secrets.ts";
import { oneLine } from "../../core/text.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { setUp } from "../../turn/setup.ts";
import { settingsForLater } from "../../turn/stored-settings.ts";
import { gatherToolkit } from "../../turn/toolkit.ts";
import { book, describeDue, runnerWarning } from "./book.ts";
import { cancel } from "./cancel.ts";
import { dueTime } from "./due-time.ts";
import { jobFile, readJobs } from "./job-files.ts";

/** The jobs that wait, in every session unless one is named. */
export function showJobs({ runtime }: Caller, only?: string): Report {
  const data = readJobs(runtime.paths.state).jobs.filter(({ session }) => (only ?? session) === session);
  const rows = data.map((job) => [
    job.id,
    job.kind,
    job.session,
    job.running ? "running" : describeDue(job),
    oneLine(job.prompt, 50),
  ]);
  return { data, text: columns(rows) || "No job waits." };
}

/** Books a turn with the caller's folder, session and restrictions, and echoes when it is due. */
export async function addJob(
  { runtime, options, front }: Caller,
  prompt: string,
  when: { in?: string; at?: string },
): Promise<Report> {
  if (!prompt.trim()) throw new AgentError("usage", "The job has no prompt. Say what it should do.");
  const dueAt = dueTime(when);
  const setup = await setUp(runtime, { ...options, history: false }, front);
  // A misspelt rule should fail now, and not when the job is due. Only a toolkit knows the names of the tools.
  if (options.allow) await gatherToolkit({ ...setup, options: { ...setup.options, access: "read" } });
  const { session, secrets, notify } = setup;
  const settings = settingsForLater(setup);
  const job = book(runtime.paths.state, { kind: "job", prompt: redact(prompt, secrets), session, settings }, dueAt);
  const warning = await runnerWarning(runtime.paths.state, session);
  if (warning) notify("warning", warning);
  return { data: job, text: `${job.id} is due ${describeDue(job)}` };
}

export async function cancelJob({ runtime }: Caller, id: string): Promise<Report> {
  const { state } = runtime.paths;
  if (!existsSync(jobFile(state, id))) throw new AgentError("usage", `There is no job ${id}. See: agent jobs`);
  await cancel(state, id);
  return { data: { id }, text: `Cancelled ${id}.` };
}
