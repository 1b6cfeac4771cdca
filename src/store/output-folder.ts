/** The folder of saved output, which is a session's output/ or a scratch folder, and how long its files are kept. */

import { openSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { attempt } from "../core/errors.ts";
import { newId } from "../core/text.ts";
import { makePrivateFolder, namesIn, PRIVATE_FILE } from "./files.ts";
import { realPath } from "./real-path.ts";
import { removalAtExit } from "./watchdog.ts";

const KEPT_FOR_MS = 7 * 24 * 3600 * 1000;
const KEPT_IN_ALL_BYTES = 256 * 1024 * 1024;
const SCRATCH_PREFIX = "turnlog-output-";

/** The scratch folders that exist. Each is removed at the latest when this process ends. */
const scratches = new Map<string, { cancel(): void }>();

/** An output folder for a turn that keeps nothing. It is made when first needed, under a name that cannot be guessed. */
export const scratchFolder = (): string => join(realPath(tmpdir()), `${SCRATCH_PREFIX}${newId()}${newId()}`);

/** Removes a scratch folder with all that is in it. A session's own output folder is left alone. */
export function removeScratch(folder: string): void {
  const removal = scratches.get(folder);
  if (!removal) return;
  scratches.delete(folder);
  attempt(() => rmSync(folder, { recursive: true, force: true }));
  removal.cancel();
}

export function makeOutputFolder(folder: string): void {
  if (basename(folder).startsWith(SCRATCH_PREFIX) && !scratches.has(folder))
    scratches.set(folder, removalAtExit(folder));
  makePrivateFolder(folder);
}

/** Opens a new file for saved output, after making room for it. Undefined if that fails, as on a full disk. */
export const createOutputFile = (path: string): number | undefined =>
  attempt(() => {
    makeOutputFolder(dirname(path));
    removeOldSpills(dirname(path));
    return openSync(path, "wx", PRIVATE_FILE);
  });

/** Saves a text from the log as the file that a pointer names. False if it was there already, and is now kept longer. */
export function saveCopy(folder: string, name: string, text: string): boolean {
  const path = join(folder, name);
  const isSaved = attempt(() => statSync(path, { throwIfNoEntry: false })?.size) === Buffer.byteLength(text);
  attempt(() => {
    if (isSaved) return utimesSync(path, new Date(), new Date());
    makeOutputFolder(folder);
    writeFileSync(path, text, { mode: PRIVATE_FILE });
  });
  return !isSaved;
}

/** Removes the files that are over a week old, and the oldest ones beyond the folder's size limit. */
export function removeOldSpills(folder: string): void {
  const files = namesIn(folder).flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats?.isFile() ? { name, stats } : [];
  });
  let kept = 0;
  for (const { name, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    kept += stats.size;
    if (kept > KEPT_IN_ALL_BYTES || Date.now() - stats.mtimeMs > KEPT_FOR_MS)
      rmSync(join(folder, name), { force: true });
  }
}
