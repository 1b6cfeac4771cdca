/** The lock under which a person's file is read, changed and replaced. It is kept with our state, not beside the file. */
import { join } from "node:path";
import { fingerprint } from "../core/text.ts";
import { withLock } from "./lock.ts";

/** Runs work while no other call or process of ours changes the file at this real path. */
export const withFileLock = <T>(
  state: string,
  path: string,
  work: () => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> =>
  // Some file systems ignore case. On the others, two files then share a lock, which only costs a short wait.
  withLock(join(state, "locks", fingerprint(path.normalize().toLowerCase())), work, { name: path, signal });
