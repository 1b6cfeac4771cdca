/** One holder at a time for a file, across processes. This file does the waiting, and lock-folder.ts holds the lock. */

import fs from "node:fs";
import { dirname, join } from "node:path";
import { abortable, deferred } from "../core/abort.ts";
import { uptimeMs } from "../core/clock.ts";
import { AgentError, attempt } from "../core/errors.ts";
import { formatDuration } from "../core/format.ts";
import { namesIn, storing } from "./files.ts";
import { type Holder, holderOf, type Lock, removeLock, tryLock } from "./lock-folder.ts";

/** A release wakes the waiters at once. They notice a holder's death only by looking, which they do this often. */
const LOOK_AGAIN_MS = 200;
/** A wait is announced only after this long. */
const QUIET_WAIT_MS = 250;

export interface LockOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  onWait?: (holder: string) => void;
  /** What the person knows the locked thing as. Default: its path, as a session's log. */
  name?: string;
}

/**
 * Takes the lock on a file, waiting for a live holder and replacing a dead one. Throws `busy` when time is up.
 *
 * Clocks differ between machines, so a lease counts as expired only once we have watched it stay unchanged for its whole
 * length. A holder that looks dead is watched past the timeout, until it shows a sign of life. Otherwise a waiter with a
 * short timeout could never replace a dead holder.
 */
export async function acquireLock(file: string, options: LockOptions): Promise<Lock> {
  const folder = `${file}.lock`;
  const started = uptimeMs();
  let announced = false;
  let seen: { version: string; since: number; hasChanged: boolean } | undefined;
  for (;;) {
    options.signal?.throwIfAborted();
    const holder = await holderOf(folder);
    if (!holder) {
      const lock = storing(dirname(file), () => tryLock(file));
      if (lock) return lock;
      continue;
    }
    const now = uptimeMs();
    if (seen?.version !== holder.version) seen = { version: holder.version, since: now, hasChanged: !!seen };
    if (now - seen.since >= holder.leaseMs) {
      storing(folder, () => removeLock(folder, holder.names));
      continue;
    }
    const left = options.timeoutMs - (now - started);
    if (left <= 0 && (seen.hasChanged || !holder.looksDead)) throw busy(file, holder, options);
    if (now - started >= QUIET_WAIT_MS && !announced) {
      announced = true;
      options.onWait?.(holder.name);
    }
    await untilRemoved(folder, holder.names, left > 0 ? Math.min(LOOK_AGAIN_MS, left) : LOOK_AGAIN_MS, options.signal);
  }
}

function busy(file: string, holder: Holder, { name, timeoutMs }: LockOptions): AgentError {
  const wait = timeoutMs ? ` after ${formatDuration(timeoutMs)}` : "";
  const remedy = `Wait for it or stop it, ${name ? "and try again" : "or use another --session"}.`;
  return new AgentError("busy", `${name ?? file} is still held by ${holder.name}${wait}. ${remedy}`);
}

/** Runs a short piece of work under a file's lock. */
export async function withLock<T>(
  file: string,
  work: () => T | Promise<T>,
  options: Pick<LockOptions, "name" | "signal"> = {},
): Promise<T> {
  const lock = await acquireLock(file, { timeoutMs: 60_000, name: file, ...options });
  try {
    return await work();
  } finally {
    lock.release();
  }
}

/** Waits until the holder lets go or the time has passed. Where watching is not possible, the timer alone serves. */
async function untilRemoved(folder: string, names: string[], ms: number, signal?: AbortSignal): Promise<void> {
  const path = join(folder, names[0] ?? "");
  const { promise, resolve } = deferred<void>();
  const timer = setTimeout(resolve, ms);
  const watcher = attempt(() => fs.watch(path, () => resolve()).on("error", () => resolve()));
  if (!fs.existsSync(path) || attempt(() => namesIn(folder).length) !== names.length) setImmediate(resolve);
  try {
    await (signal ? abortable(promise, signal) : promise);
  } finally {
    clearTimeout(timer);
    watcher?.close();
  }
}

/** Runs work under a file's lock if that is free in time, and says whether it was. */
export async function ifUnlocked(file: string, work: () => unknown, timeoutMs = 0): Promise<boolean> {
  const lock = await acquireLock(file, { timeoutMs }).catch((error) =>
    error.kind === "busy" ? undefined : Promise.reject(error),
  );
  try {
    if (lock) await work();
    return lock !== undefined;
  } finally {
    lock?.release();
  }
}
