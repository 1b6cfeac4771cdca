/** The contents that snapshots refer to. A folder's sessions share them, and need no lock: a file's name is its hash. */
import { readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { newId } from "../../core/text.ts";
import { hashOf } from "../../store/blobs.ts";
import { makePrivateFolder, namesIn, PRIVATE_FILE } from "../../store/files.ts";

const DAY_MS = 24 * 3600_000;
const KEPT_MS = 30 * DAY_MS;
const MOST_OLD_BYTES = 1024 ** 3;
/** Another process may be about to refer to what it has just stored. */
const GRACE_MS = 60_000;

const storesIn = (state: string): string => join(state, "snapshots");
export const storeName = (root: string): string => hashOf(Buffer.from(root)).slice(0, 16);
export const storeAt = (state: string, name: string): string => join(storesIn(state), name);

/** Writes in one step. Waiting for the disk would cost more than all the rest, so contents are checked when read. */
export function writeWhole(folder: string, name: string, content: Uint8Array | string): void {
  const draft = join(folder, `.${newId()}.tmp`);
  try {
    writeFileSync(draft, content, { mode: PRIVATE_FILE });
    renameSync(draft, join(folder, name));
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Stores bytes, and gives their name. */
export function putContent(store: string, bytes: Uint8Array): string {
  const name = hashOf(bytes);
  if (statSync(join(store, name), { throwIfNoEntry: false })?.size === bytes.length) renew(store, name);
  else writeWhole(store, name, bytes);
  return name;
}

/** Sets a file's time to now. Pruning goes by that time. */
export function renew(folder: string, name: string): void {
  attempt(() => utimesSync(join(folder, name), new Date(), new Date()));
}

/** The bytes of that name, unless they are gone or damaged. */
export function getContent(folder: string, name: string): Buffer | undefined {
  const bytes = /^[0-9a-f]{64}$/.test(name) ? attempt(() => readFileSync(join(folder, name))) : undefined;
  return bytes && hashOf(bytes) === name ? bytes : undefined;
}

/** Makes the store, and marks it as in use. */
export function openStore(store: string): void {
  makePrivateFolder(store);
  renew(store, ".");
}

/** True once a day for each store. */
export function isDueForPruning(store: string): boolean {
  const last = statSync(join(store, "pruned"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - last > DAY_MS;
}

/** Drops unused stores, and the contents that no file has now: the expired ones, then the oldest beyond the cap. */
export function prune(state: string, store: string, current: Set<string>, mostBytes = MOST_OLD_BYTES): void {
  const statsIn = (folder: string, names: string[]) =>
    names.flatMap((name) => {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      return stats ? { path: join(folder, name), size: stats.size, age: Date.now() - stats.mtimeMs } : [];
    });
  writeWhole(store, "pruned", "");
  for (const { path, age } of statsIn(storesIn(state), namesIn(storesIn(state))))
    if (age > KEPT_MS) rmSync(path, { recursive: true, force: true });
  const old = namesIn(store).filter((name) => !current.has(name));
  let bytes = 0;
  for (const { path, size, age } of statsIn(store, old).sort((a, b) => a.age - b.age)) {
    bytes += size;
    if (age > KEPT_MS || (bytes > mostBytes && age > GRACE_MS)) rmSync(path, { force: true });
  }
}
