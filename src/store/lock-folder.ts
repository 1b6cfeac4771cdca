/**
 * A lock on disk is a folder beside the locked file.
 *
 * proper-lockfile renews the folder's lease, which other machines and other programs go by. We add one file inside,
 * named after its owner. Whoever makes the folder has the lock. A process removes the folder only after it has unlinked
 * that exact name, so it cannot remove a lock that has changed hands since it looked.
 */

import fs from "node:fs";
import { dirname, join } from "node:path";
import { lockSync } from "proper-lockfile";
import { attempt, codeOf } from "../core/errors.ts";
import { makePrivateFolder, namesIn, PRIVATE_FILE, storing } from "./files.ts";
import { isAlive, newOwnerToken, parseOwnerToken } from "./owner.ts";

const RENEW_MS = 2_000;
/** How long a lease lasts without renewal, for a holder whose process we cannot look up. */
const LEASE_MS = 30_000;
/** How long a folder of ours may be empty, half made or half removed, before its maker counts as dead. */
const HALF_DONE_MS = 1_000;
/** The sticky bit marks our lock folders. An empty one of ours is half done, but an empty one of another program is held. */
const OUR_MARK = 0o1000;

export interface Lock {
  token: string;
  isHeld(): boolean;
  release(): void;
}

export interface Holder {
  name: string;
  /** What is in the lock folder. */
  names: string[];
  /** Differs after each renewal and each change of hands. */
  version: string;
  /** How long the lock must stay unchanged for its holder to count as dead. */
  leaseMs: number;
  /** It is probably dead, but only watching it for `leaseMs` can prove that. */
  looksDead: boolean;
}

/** True while the lock on a file is held under this token. */
export const isHeldAs = (file: string, token: string): boolean => fs.existsSync(join(`${file}.lock`, token));

/** Who holds the lock folder now. */
export async function holderOf(folder: string): Promise<Holder | undefined> {
  const stats = storing(dirname(folder), () => fs.statSync(folder, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  const names = storing(folder, () => namesIn(folder));
  const token = names.find(parseOwnerToken) ?? "";
  const owner = parseOwnerToken(token);
  const lock = { names, version: `${stats.ino} ${stats.mtimeMs} ${stats.ctimeMs} ${token}` };
  if (!owner && stats.mode & OUR_MARK)
    return { ...lock, name: "another process", leaseMs: HALF_DONE_MS, looksDead: true };
  const alive = owner && (await isAlive(owner));
  if (alive !== undefined)
    return { ...lock, name: `pid ${owner?.pid}`, leaseMs: alive ? Infinity : 0, looksDead: false };
  const name = owner ? `pid ${owner.pid} on another machine` : "another program";
  return { ...lock, name, leaseMs: LEASE_MS, looksDead: Math.abs(Date.now() - stats.mtimeMs) >= LEASE_MS };
}

export function removeLock(folder: string, names: string[]): void {
  try {
    for (const name of names) fs.unlinkSync(join(folder, name));
    fs.rmdirSync(folder);
  } catch (error) {
    // Another process got there first, and may hold the lock by now.
    if (!["ENOENT", "ENOTEMPTY", "EEXIST"].includes(codeOf(error))) throw error;
  }
}

export function tryLock(file: string): Lock | undefined {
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

/** Throws EEXIST if the lock is another's. It uses mkdir, as a rename would replace another program's empty folder. */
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
