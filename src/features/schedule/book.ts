/** What booking a job and booking a follow-up have in common. */
import { formatDuration, localTime, utcOffset } from "../../core/format.ts";
import { newId } from "../../core/text.ts";
import { type Job, saveJob } from "./job-files.ts";
import { hasRunner } from "./live-runners.ts";

/** Stores a new job. */
export function book(state: string, fields: Pick<Job, "kind" | "prompt" | "session" | "settings">, dueAt: number): Job {
  const job = { id: newId(), created: new Date().toISOString(), due: new Date(dueAt).toISOString(), ...fields };
  saveJob(state, job);
  return job;
}

/** When a job is due, in local time with its offset, so that a misread time shows at once. */
export function describeDue({ due }: Job): string {
  const seconds = Math.ceil((Date.parse(due) - Date.now()) / 1000);
  return `${localTime(due)} ${utcOffset(due)} (${seconds > 0 ? `in ${formatDuration(seconds * 1000)}` : "now"})`;
}

/** A warning if no process would run this session's jobs; else "". */
export const runnerWarning = async (state: string, session: string): Promise<string> =>
  (await hasRunner(state, session))
    ? ""
    : "Nothing is running that starts the jobs of this session. Start agent watch or a chat in the session, or run agent watch --once from a timer.";
