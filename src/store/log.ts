/** The only writer of history.jsonl. It only appends, and only while it holds the lock. */

import { closeSync, fdatasyncSync, fstatSync, openSync, rmdirSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Entry } from "../core/entries.ts";
import { AgentError, attempt } from "../core/errors.ts";
import { PRIVATE_FILE, storing, syncFolder } from "./files.ts";
import { appendLines } from "./json-lines.ts";
import { acquireLock, type LockOptions } from "./lock.ts";
import type { Lock } from "./lock-folder.ts";

export interface Log {
  /** Names the lock, so that a child process can tell that its parent holds it. */
  token?: string;
  /** Writes the entries in one piece, starting on a line of their own. */
  append(...entries: Entry[]): void;
  /** Returns once all that was appended would survive a power cut. */
  sync(): void;
  close(): void;
}

/** A log that keeps nothing, for `--no-history`. */
export const NO_LOG: Log = { append() {}, sync() {}, close() {} };

/** Takes the log's lock and opens it for appending. `close` lets go. */
export async function openLog(path: string, options: LockOptions): Promise<Log> {
  const lock = await lockUnlessRemoved(path, options);
  try {
    return storing(path, () => appender(path, lock));
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** A conversation that was removed during the wait is an error, as going on would bring it back empty. */
async function lockUnlessRemoved(path: string, options: LockOptions): Promise<Lock> {
  const folder = dirname(path);
  // While the folder is held open, no new one can get its inode.
  const awaited = attempt(() => statSync(path) && openSync(folder, "r"));
  if (awaited === undefined) return acquireLock(path, options);
  const isRemoved = (): boolean => attempt(() => statSync(folder).ino) !== fstatSync(awaited).ino;
  try {
    const lock = await acquireLock(path, options).catch((error) => (isRemoved() ? undefined : Promise.reject(error)));
    if (lock && !isRemoved()) return lock;
    lock?.release();
    attempt(() => removeEmptyFolders(folder));
    throw new AgentError("storage", `${folder} was removed while this command waited for it. See: agent sessions`);
  } finally {
    closeSync(awaited);
  }
}

/** Removes the folders that taking the lock has made again. It throws at the first one that is not empty. */
function removeEmptyFolders(innermost: string): void {
  for (let folder = innermost; basename(folder) !== "sessions"; folder = dirname(folder)) rmdirSync(folder);
}

function appender(path: string, lock: Lock): Log {
  const file = openSync(path, "a+", PRIVATE_FILE);
  const opened = fstatSync(file);
  let isNew = opened.size === 0;
  let hasUnsynced = false;

  function checkStillOurs(): void {
    const now = statSync(path, { throwIfNoEntry: false });
    if (now?.ino !== opened.ino) {
      throw new AgentError(
        "storage",
        `${path} was deleted or replaced during the turn, so the turn stopped. Ask again.`,
      );
    }
    if (!lock.isHeld()) {
      throw new AgentError(
        "storage",
        `The lock on ${path} was taken away during the turn, so the turn stopped. Ask again.`,
      );
    }
  }

  return {
    token: lock.token,
    append: (...entries) =>
      storing(path, () => {
        if (!entries.length) return;
        checkStillOurs();
        hasUnsynced = true;
        appendLines(file, entries);
      }),
    sync: () =>
      storing(path, () => {
        if (!hasUnsynced) return;
        fdatasyncSync(file);
        if (isNew) syncFolder(dirname(path));
        [isNew, hasUnsynced] = [false, false];
      }),
    close() {
      closeSync(file);
      lock.release();
    },
  };
}
