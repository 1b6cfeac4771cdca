/** Lets one process at a time ask on a terminal, so that an answer reaches the question that it was meant for. */
import { accessSync, constants, lstatSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { join } from "node:path";
import { AgentError, attempt } from "../core/errors.ts";
import { fingerprint } from "../core/text.ts";
import { makePrivateFolder } from "../store/files.ts";
import { acquireLock } from "../store/lock.ts";
import type { Lock } from "../store/lock-folder.ts";
import { askPs, hasProc, procStat } from "../store/process-info.ts";

/**
 * Only the process group in the foreground can read a terminal, so the lock is the group's.
 * A job that is suspended in the middle of a question thus holds up no other.
 */
export async function lockTerminal(signal: AbortSignal): Promise<Lock> {
  const group = hasProc ? procStat("self")?.group : await askPs(process.pid, "pgid");
  return acquireLock(join(lockFolder(), fingerprint(`${hostname()} ${group}`)), { timeoutMs: Infinity, signal });
}

/** A private folder that is the same for all of this user's processes, whatever their AGENT_HOME and TMPDIR. */
function lockFolder(): string {
  const user = process.geteuid?.();
  for (const place of ["/tmp", "/dev/shm", homedir()]) {
    const folder = join(place, `.agent-terminals-${user}`);
    const stats = attempt(() => {
      makePrivateFolder(folder);
      accessSync(folder, constants.W_OK);
      return lstatSync(folder);
    });
    if (stats?.isDirectory() && stats.uid === user) return folder;
  }
  throw new AgentError("storage", "Asking on the terminal needs a lock file. Make /tmp or your home folder writable.");
}
