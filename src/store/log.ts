/** The only writer of history.jsonl. It only appends, and only while it holds the lock. */
import { closeSync, fdatasyncSync, fstatSync, fsyncSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Entry } from "../core/entries.ts";
import { AgentError, attempt } from "../core/errors.ts";
import { makePrivateFolder, PRIVATE_FILE, storing } from "./files.ts";
import { acquireLock, type Lock, type LockOptions } from "./lock.ts";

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
  const lock = await acquireLock(path, options);
  try {
    return storing(path, () => appender(path, lock));
  } catch (error) {
    lock.release();
    throw error;
  }
}

function appender(path: string, lock: Lock): Log {
  const file = openSync(path, "a+", PRIVATE_FILE);
  const opened = fstatSync(file);
  let isNew = opened.size === 0;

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
        appendLines(file, entries);
      }),
    sync: () =>
      storing(path, () => {
        fdatasyncSync(file);
        if (isNew) syncFolder(dirname(path));
        isNew = false;
      }),
    close() {
      closeSync(file);
      lock.release();
    },
  };
}

/** Appends JSON lines to an open file in one write. After a torn last line, they start on a fresh one. */
function appendLines(file: number, values: readonly object[]): void {
  const { size } = fstatSync(file);
  const last = Buffer.from("\n");
  if (size) readSync(file, last, 0, 1, size - 1);
  writeFileSync(file, (last[0] === 10 ? "" : "\n") + values.map((value) => `${JSON.stringify(value)}\n`).join(""));
}

/** Appends one JSON line to a file that has no lock. Being a single appending write, it cannot mix with another. */
export function appendToFile(path: string, value: object, sync = false): void {
  storing(path, () => {
    makePrivateFolder(dirname(path));
    const file = openSync(path, "a+", PRIVATE_FILE);
    try {
      appendLines(file, [value]);
      if (sync) fdatasyncSync(file);
    } finally {
      closeSync(file);
    }
  });
}

/** A new file's name is safe only once its folder is synced. Some file systems cannot, and need not. */
function syncFolder(path: string): void {
  const folder = openSync(path, "r");
  attempt(() => fsyncSync(folder));
  closeSync(folder);
}
