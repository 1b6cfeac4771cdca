/**
 * One holder at a time for a file, across processes.
 *
 * proper-lockfile keeps the lease that other hosts and other programs go by. On top of it, the lock folder holds one
 * file whose name is its owner's token. Whoever makes the folder has the lock, and only whoever unlinks that very name
 * goes on to remove the folder. So nobody can remove a lock other than the one they judged.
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
/** How long a folder of ours may be empty, half made or half removed, before its maker counts as dead. */
const HALF_DONE_MS = 1_000;
/** The sticky bit marks a lock folder as ours. Empty, ours is half done, while a plain proper-lockfile's is held. */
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
  /** What the person knows the locked thing as. Default: its path, as a session's log. */
  name?: string;
}

interface Holder {
  name: string;
  /** What is in the lock folder. */
  names: string[];
  /** Differs after each renewal and each change of hands. */
  version: string;
  /** How long the lock must stay unchanged for its holder to count as dead. */
  leaseMs: number;
  /** It may well be dead, which only watching can tell. */
  isSuspect: boolean;
}

/**
 * Takes the lock on a file, waiting for a live holder and replacing a dead one. Throws `busy` when time is up.
 *
 * Clocks differ between hosts, so a lease runs out only by the time that we have watched it. A suspect holder is
 * watched past the timeout, until it stirs: else a waiter with a short timeout would never get past a dead one.
 */
export async function acquireLock(file: string, options: LockOptions): Promise<Lock> {
  const folder = `${file}.lock`;
  const started = performance.now();
  let announced = false;
  let seen: { version: string; since: number; hasStirred: boolean } | undefined;
  for (;;) {
    options.signal?.throwIfAborted();
    const holder = await holderOf(folder);
    if (!holder) {
      const lock = storing(dirname(file), () => tryLock(file));
      if (lock) return lock;
      continue;
    }
    const now = performance.now();
    if (seen?.version !== holder.version) seen = { version: holder.version, since: now, hasStirred: !!seen };
    if (now - seen.since >= holder.leaseMs) {
      storing(folder, () => removeLock(folder, holder.names));
      continue;
    }
    const left = options.timeoutMs - (now - started);
    if (left <= 0 && (seen.hasStirred || !holder.isSuspect)) throw busy(file, holder, options);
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

/** True while the lock on a file is held under this token. */
export const isHeldAs = (file: string, token: string): boolean => fs.existsSync(join(`${file}.lock`, token));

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

/** Who holds the lock folder now. */
async function holderOf(folder: string): Promise<Holder | undefined> {
  const stats = storing(dirname(folder), () => fs.statSync(folder, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  const names = storing(folder, () => namesIn(folder));
  const token = names.find(parseOwnerToken) ?? "";
  const owner = parseOwnerToken(token);
  const lock = { names, version: `${stats.ino} ${stats.mtimeMs} ${stats.ctimeMs} ${token}` };
  if (!owner && stats.mode & OUR_MARK)
    return { ...lock, name: "another process", leaseMs: HALF_DONE_MS, isSuspect: true };
  const alive = owner && (await isAlive(owner));
  if (alive !== undefined)
    return { ...lock, name: `pid ${owner?.pid}`, leaseMs: alive ? Infinity : 0, isSuspect: false };
  const name = owner ? `pid ${owner.pid} on another machine` : "another program";
  return { ...lock, name, leaseMs: LEASE_MS, isSuspect: Math.abs(Date.now() - stats.mtimeMs) >= LEASE_MS };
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

/** Throws EEXIST if the lock is another's. Only mkdir can tell: a rename would replace a plain lock's empty folder. */
function placeLock(folder: string, token: string): void {
  makePrivateFolder(dirname(folder));
  fs.mkdirSync(folder, OUR_MARK | 0o700);
  try {
    fs.closeSync(fs.openSync(join(folder, token), "w", PRIVATE_FILE));
  } catch (error) {
    if (codeOf(error) !== "ENOENT") {
      attempt(() => fs.rmdirSync(folder));
      throw error;
    }
  }
  // If we were suspended after mkdir, the folder may have been cleared away and made again by another.
  if (namesIn(folder).join() !== token) {
    removeLock(folder, [token]);
    throw Object.assign(new Error("The lock was taken meanwhile."), { code: "EEXIST" });
  }
  // The mkdir of macOS drops the mark.
  attempt(() => fs.chmodSync(folder, OUR_MARK | 0o700));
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
