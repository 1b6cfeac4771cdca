/** Takes jobs back. */
import { AgentError } from "../../core/errors.ts";
import { ifUnlocked } from "../../store/lock.ts";
import type { Undone } from "../../turn/types.ts";
import { deleteJob, jobFile, readJob, readJobs } from "./job-files.ts";

/** Longer than a runner holds a job while it waits for the session. */
const CANCEL_WAIT_MS = 5000;

/** Deletes a job that is not running. */
export async function cancel(state: string, id: string): Promise<void> {
  const waitMs = readJob(state, id)?.running ? 0 : CANCEL_WAIT_MS;
  if (await ifUnlocked(jobFile(state, id), () => deleteJob(state, id), waitMs)) return;
  throw new AgentError("busy", `The job ${id} is running now. To end it, stop the process that runs it.`);
}

/** Cancels what an undone turn booked. An undo in a fork cancels nothing, as the follow-up belongs to the original. */
export async function cancelFollowups({ runtime, session, results }: Undone): Promise<string[]> {
  const { state } = runtime.paths;
  const confirmations = results("schedule_followup").join("\n");
  const booked = readJobs(state).jobs.filter((job) => job.session === session && confirmations.includes(job.id));
  for (const { id } of booked) await cancel(state, id);
  return booked.map(({ id }) => `Cancelled the follow-up ${id}.`);
}
