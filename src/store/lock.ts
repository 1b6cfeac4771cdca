/**
 * One holder at a time for a file, across processes.
 *
 * proper-lockfile keeps the lease that other hosts and other programs go by. On top of it, the lock folder holds one
 * file whose name is its owner's token. The folder appears with that file in one rename, and is removed only by
 * unlinking that very name and then the empty folder. So nobody can remove a lock other than the one they judged.
 */
import fs from "node:fs";
import { dirname, join } from "node:path";
import { lockSync } from "proper-lockfile";
import { abortable, deferred } from "../core/abort.ts";
import { AgentError, attempt, codeOf } from "../core/errors.ts";
import { formatDuration } from "../core/format.ts";
import { makePrivateFolder, namesIn, PRIVATE_FILE, storing } from "./files.ts";
import { isAlive, newOwnerToken, parseOwnerToken } from "./owner.ts";

const RENEW_MS = 2_000;
/** For holders that we cannot ask about: how long their lease lasts unrenewed. */
const LEASE_MS = 30_000;
/** A release wakes waiters at once; a death is only seen by looking. */
const LOOK_AGAIN_MS = 200;
const QUIET_WAIT_MS = 250;
/**
 * The sticky bit marks a lock folder as ours.
 * Empty, ours is one half removed, while a plain proper-lockfile's is held.
 */
const OUR_MARK = 0o1000;

export interface Lock {
  token: string;
  isHeld(): boolean;
  release(): void;
}

export interface LockOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  onWait?: (holder: string) => void;
}

/** Takes the lock on a file, waiting for a live holder and replacing a dead one. Throws `busy` when time is up. */
export async function acquireLock(file: string, options: LockOptions): Promise<Lock> {
  const folder = `${file}.lock`;
  const started = performance.now();
  let announced = false;
  for (;;) {
    options.signal?.throwIfAborted();
    const holder = await liveHolder(folder);
    const lock = holder ? undefined : storing(dirname(file), () => tryLock(file));
    if (lock) return lock;
    if (!holder) continue;
    const waited = performance.now() - started;
    if (waited >= options.timeoutMs) {
      const wait = options.timeoutMs ? ` after ${formatDuration(options.timeoutMs)}` : "";
      throw new AgentError(
        "busy",
        `${file} is still held by ${holder.name}${wait}. Wait for it or stop it, or use another --session.`,
      );
    }
    if (waited >= QUIET_WAIT_MS && !announced) {
      announced = true;
      options.onWait?.(holder.name);
    }
    await untilRemoved(join(folder, holder.token), Math.min(LOOK_AGAIN_MS, options.timeoutMs - waited), options.signal);
  }
}

/** True while the lock on a file is held under this token. */
export const isHeldAs = (file: string, token: string): boolean => fs.existsSync(join(`${file}.lock`, token));

/** Runs a short piece of work under a file's lock. */
export async function withLock<T>(file: string, work: () => T | Promise<T>): Promise<T> {
  const lock = await acquireLock(file, { timeoutMs: 60_000 });
  try {
    return await work();
  } finally {
    lock.release();
  }
}

/** Who holds the lock folder now. Clears it away if they are gone. */
async function liveHolder(folder: string): Promise<{ token: string; name: string } | undefined> {
  const stats = storing(dirname(folder), () => fs.statSync(folder, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  const names = storing(folder, () => namesIn(folder));
  const token = names.find(parseOwnerToken) ?? "";
  const owner = parseOwnerToken(token);
  const isHalfRemoved = !owner && (stats.mode & OUR_MARK) !== 0;
  const alive = isHalfRemoved ? false : owner && (await isAlive(owner));
  if (alive) return { token, name: `pid ${owner?.pid}` };
  if (alive === undefined && Date.now() - stats.mtimeMs < LEASE_MS) {
    return { token, name: owner ? `pid ${owner.pid} on another machine` : "another program" };
  }
  storing(folder, () => removeLock(folder, names));
  return undefined;
}

function removeLock(folder: string, names: string[]): void {
  try {
    for (const name of names) fs.unlinkSync(join(folder, name));
    fs.rmdirSync(folder);
  } catch (error) {
    // Another process got there first, and may hold the lock by now.
    if (!["ENOENT", "ENOTEMPTY", "EEXIST"].includes(codeOf(error))) throw error;
  }
}

function tryLock(file: string): Lock | undefined {
  const token = newOwnerToken();
  const folder = `${file}.lock`;
  const isHeld = (): boolean => isHeldAs(file, token);
  const ownedFolder = {
    mkdirSync: () => placeLock(folder, token),
    rmdirSync: () => removeLock(folder, [token]),
    statSync: fs.statSync,
    utimesSync: (path: string, atime: Date, mtime: Date) => isHeld() && fs.utimesSync(path, atime, mtime),
  };
  try {
    // The first argument only keys the library's table of held locks, where two of ours must never collide.
    const unlock = lockSync(join(folder, token), {
      lockfilePath: folder,
      fs: ownedFolder,
      realpath: false,
      stale: Number.POSITIVE_INFINITY,
      update: RENEW_MS,
      onCompromised: () => {}, // isHeld() is asked before every write
    });
    const release = (): void => {
      attempt(unlock);
      if (isHeld()) attempt(ownedFolder.rmdirSync);
    };
    return { token, isHeld, release };
  } catch (error) {
    if (codeOf(error) === "ELOCKED") return undefined;
    throw error;
  }
}

function placeLock(folder: string, token: string): void {
  const staged = `${folder}.${token}`;
  makePrivateFolder(staged);
  try {
    fs.closeSync(fs.openSync(join(staged, token), "w", PRIVATE_FILE));
    attempt(() => fs.chmodSync(staged, OUR_MARK | 0o700));
    fs.renameSync(staged, folder);
  } catch (error) {
    removeLock(staged, namesIn(staged));
    throw codeOf(error) === "ENOTEMPTY" ? Object.assign(error as Error, { code: "EEXIST" }) : error;
  }
}

/** Waits until the path is removed or the time has passed. Where watching is not possible, the timer alone serves. */
async function untilRemoved(path: string, ms: number, signal?: AbortSignal): Promise<void> {
  const { promise, resolve } = deferred<void>();
  const timer = setTimeout(resolve, ms);
  const watcher = attempt(() => fs.watch(path, () => resolve()).on("error", () => resolve()));
  if (!fs.existsSync(path)) setImmediate(resolve);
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
