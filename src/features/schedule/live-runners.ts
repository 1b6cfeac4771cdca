/** Which processes would run a job when it comes due. Each keeps a file that is named after it. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { idsIn, readJson, writeJson } from "../../store/files.ts";
import { isAlive, newOwnerToken, parseOwnerToken } from "../../store/owner.ts";

const runnerFile = (state: string, token: string): string => join(state, "runners", `${token}.json`);

/** Announces a runner for one session, or for all. Returns the function that withdraws it. */
export function announceRunner(state: string, session?: string): () => void {
  const file = runnerFile(state, newOwnerToken());
  attempt(() => writeJson(file, { session }));
  return () => attempt(() => rmSync(file));
}

/** Whether a live process runs this session's jobs. The files of dead ones are cleared away. */
export async function hasRunner(state: string, session: string): Promise<boolean> {
  for (const token of idsIn(join(state, "runners"))) {
    const owner = parseOwnerToken(token);
    const alive = owner && (await isAlive(owner));
    if (alive === false) attempt(() => rmSync(runnerFile(state, token)));
    if (alive && (readJson(runnerFile(state, token)).session ?? session) === session) return true;
  }
  return false;
}
