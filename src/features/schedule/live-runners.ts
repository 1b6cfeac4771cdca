/** Which processes would run a job when it comes due. Each keeps a file that is named after it. */
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { idsIn, readJson, writeJson } from "../../store/files.ts";
import { isAlive, newOwnerToken, parseOwnerToken } from "../../store/owner.ts";

const runnerFile = (state: string, token: string): string => join(state, "runners", `${token}.json`);

/** A `watch --once` that ran this recently is taken to come from a timer, and so to come again. */
const RECENT_MS = 2 * 3600 * 1000;

const singleRunFile = (state: string, session?: string): string =>
  runnerFile(state, session ? `once-${session}` : "once");

/** Notes that a runner has looked once at one session, or at all. */
export const noteSingleRun = (state: string, session?: string): void =>
  attempt(() => writeJson(singleRunFile(state, session), {}));

/** Announces a runner for one session, or for all. Returns the function that withdraws it. */
export function announceRunner(state: string, session?: string): () => void {
  const file = runnerFile(state, newOwnerToken());
  attempt(() => writeJson(file, { session }));
  return () => attempt(() => rmSync(file));
}

/** Whether a timer or a live process runs this session's jobs. The files of dead processes are cleared away. */
export async function hasRunner(state: string, session: string): Promise<boolean> {
  const isRecent = (file: string): boolean => Date.now() - (attempt(() => statSync(file).mtimeMs) ?? 0) < RECENT_MS;
  if ([singleRunFile(state), singleRunFile(state, session)].some(isRecent)) return true;
  for (const token of idsIn(join(state, "runners"))) {
    const owner = parseOwnerToken(token);
    const alive = owner && (await isAlive(owner));
    if (alive === false) attempt(() => rmSync(runnerFile(state, token)));
    if (alive && (readJson(runnerFile(state, token)).session ?? session) === session) return true;
  }
  return false;
}
