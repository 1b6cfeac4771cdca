/** A session that is being copied or deleted stands under a hidden name, which says whose work it is. */
import { rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt } from "../core/errors.ts";
import { agentMemoryFolders } from "../features/memory/storage.ts";
import { namesIn, storing } from "../store/files.ts";
import { isAlive, newOwnerToken, parseOwnerToken } from "../store/owner.ts";
import { type Paths, sessionNames } from "../store/paths.ts";

const STAGED = /^\.(?:fork|removed)-([^~]+)(?:~(.+))?$/;
/** For a process on another machine, which cannot be asked whether it lives. */
const ABANDONED_AFTER_MS = 24 * 3600_000;

/** A new hidden place for the session with this name. */
export const stagingFolder = (paths: Paths, purpose: "fork" | "removed", name: string): string =>
  join(paths.state, "sessions", `.${purpose}-${newOwnerToken()}~${name}`);

/** Deletes a staged session, and its sub-agents' memory unless a session has that name. */
export function discard(paths: Paths, staged: string): void {
  const name = STAGED.exec(basename(staged))?.[2];
  const memory = name && !sessionNames(paths).includes(name) ? agentMemoryFolders(paths.state, name) : [];
  for (const folder of [...memory, staged]) storing(folder, () => rmSync(folder, { recursive: true, force: true }));
}

/** Clears away what a fork or a removal left when it was killed. */
export async function discardAbandoned(paths: Paths): Promise<void> {
  for (const name of namesIn(join(paths.state, "sessions"))) {
    const token = STAGED.exec(name)?.[1];
    if (!token) continue;
    const folder = join(paths.state, "sessions", name);
    const owner = parseOwnerToken(token);
    const isRecent = attempt(() => Date.now() - statSync(folder).ctimeMs < ABANDONED_AFTER_MS);
    if (!(owner && ((await isAlive(owner)) ?? isRecent))) attempt(() => discard(paths, folder));
  }
}
