/** When the heartbeat is due. Beats that were missed become one. */

import { join } from "node:path";
import { parseDuration } from "../../config/fields.ts";
import type { HeartbeatConfig } from "../../config/schema.ts";
import { AgentError, messageOf } from "../../core/errors.ts";
import { asNumber, asString } from "../../core/json.ts";
import { readJson } from "../../store/files.ts";
import { checkName, configPath } from "../../store/paths.ts";
import type { Runtime } from "../../turn/types.ts";

export interface BeatState {
  /** When the last beat ended. 0 before the first. */
  last: number;
  /** How long it ran, in milliseconds. */
  took: number;
  /** How many beats in a row have failed. */
  failures: number;
  /** The fault that was reported last, so that the same one is not reported again. */
  told?: string;
  /** Set while a beat runs. Found by another runner, it means that the first one died. */
  running?: boolean;
}

const LONGEST_BACK_OFF_MS = 6 * 3600_000;

/** Where a heartbeat's state is kept. Its lock is the claim on a beat. */
export const beatFile = (state: string, { session }: HeartbeatConfig): string =>
  join(state, "heartbeats", `${checkName(session, "a session")}.json`);

/** The stored state, or that of a heartbeat which has never run. */
export function readBeatState(file: string): BeatState {
  const { last, took, failures, told, running } = readJson(file);
  return {
    last: asNumber(last),
    took: asNumber(took),
    failures: asNumber(failures),
    told: asString(told) || undefined,
    running: running === true,
  };
}

/** The time of the next beat. Throws a usage error for a schedule that is wrong. */
export async function nextBeat(
  heartbeat: HeartbeatConfig,
  { last, took, failures, running }: BeatState,
  isOnce = false,
): Promise<number> {
  const after = await scheduleOf(heartbeat);
  // A clock that was set back must not silence the heartbeat.
  if (!last || running || last > Date.now() + 60_000) return 0;
  const next = after(last);
  // A timer with the same period would otherwise always come a moment too soon, and run every second beat.
  if (isOnce && heartbeat.every && !failures) return next - took - Math.min(30_000, (next - last) / 10);
  if (!failures) return next;
  const periodMs = after(next) - next;
  return Math.max(next, last + Math.min(LONGEST_BACK_OFF_MS, periodMs * 2 ** failures));
}

/** Gives the function from the time of one beat to that of the next. */
async function scheduleOf({ every, cron = "", timezone }: HeartbeatConfig): Promise<(time: number) => number> {
  if (every) return (time) => time + (parseDuration(every) ?? 0);
  const { Cron } = await import("croner");
  try {
    const pattern = new Cron(cron, { timezone });
    if (!pattern.nextRun()) throw new Error("it never comes due");
    return (time) => (Number.isFinite(time) && pattern.nextRun(new Date(time))?.getTime()) || Number.POSITIVE_INFINITY;
  } catch (error) {
    const cause = /timezone/i.test(messageOf(error))
      ? `"${timezone}" is not a time zone such as Europe/Paris`
      : messageOf(error);
    throw new AgentError("usage", `heartbeat.cron "${cron}" cannot be used: ${cause}. Write it like "0 9-17 * * 1-5".`);
  }
}

/** The folder that beats work in: the one that config names, or else where the runner was started. */
export function beatFolder({ folder }: HeartbeatConfig, runtime: Pick<Runtime, "folder" | "paths">): string {
  return folder ? configPath(folder, runtime.paths) : runtime.folder;
}
