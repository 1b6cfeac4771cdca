/** Jobs that wait, one file each. Whoever holds a job's lock is its only runner. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Spent, TurnSettings } from "../../core/entries.ts";
import { attempt } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import { idsIn, readJson, storing, writeJson } from "../../store/files.ts";
import { checkName } from "../../store/paths.ts";

export interface Job {
  id: string;
  kind: "job" | "followup";
  prompt: string;
  session: string;
  created: string;
  due: string;
  settings: TurnSettings;
  /** Set while its turn runs. Found by another runner, it means that the first one died. */
  running?: boolean;
  /** The person has been told that it cannot start, so this is not reported again. */
  hasTold?: boolean;
  /** After a provider failed: the turn to go on with, and the files that it has changed. */
  retry?: { count: number; turn?: string; spent?: Spent; changed?: string[] };
}

export const jobsFolder = (state: string): string => join(state, "jobs");
/** A job's file. Its lock is the claim on the job. */
export const jobFile = (state: string, id: string): string => join(jobsFolder(state), `${checkName(id, "a job")}.json`);

/** The job with an id, unless it is gone or its file is damaged. */
export function readJob(state: string, id: string): Job | undefined {
  const job = readJson(jobFile(state, id));
  const isWhole =
    [job.prompt, job.session].every((field) => typeof field === "string") &&
    Date.parse(`${job.due}`) >= 0 &&
    isObject(job.settings);
  return isWhole ? ({ ...job, id } as Job) : undefined;
}

/** All jobs, soonest first, and the ids of files that are damaged. */
export function readJobs(state: string): { jobs: Job[]; damaged: string[] } {
  const ids = idsIn(jobsFolder(state));
  const jobs = ids.flatMap((id) => attempt(() => readJob(state, id)) ?? []);
  const whole = new Set(jobs.map(({ id }) => id));
  const unread = ids.filter((id) => !whole.has(id));
  // A job that has just finished is not damaged.
  const damaged = unread.length ? idsIn(jobsFolder(state)).filter((id) => unread.includes(id)) : [];
  return { jobs: jobs.sort((a, b) => Date.parse(a.due) - Date.parse(b.due)), damaged };
}

export const saveJob = (state: string, job: Job): void => writeJson(jobFile(state, job.id), job);
export const deleteJob = (state: string, id: string): void =>
  storing(jobsFolder(state), () => rmSync(jobFile(state, id), { force: true }));
