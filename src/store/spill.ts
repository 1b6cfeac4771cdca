/** Files under output/: the whole of an output that was too long for the model, up to a cap. */
import { closeSync, openSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { attempt } from "../core/errors.ts";
import { grouped } from "../core/format.ts";
import { newId } from "../core/text.ts";
import { makePrivateFolder, namesIn, PRIVATE_FILE } from "./files.ts";
import { realPath } from "./real-path.ts";

const MB = 1024 * 1024;
export const SPILL_CAP_BYTES = 32 * MB;
const KEPT_TAIL_BYTES = 4 * MB;
const GAP_NOTE_BYTES = 64;
const KEPT_FOR_MS = 7 * 24 * 3600 * 1000;
const KEPT_IN_ALL_BYTES = 256 * MB;

const SCRATCH_PREFIX = "turnlog-output-";
/** The scratch folders that exist. */
const scratches = new Set<string>();

/** An output folder for a turn that keeps nothing. It is made when first needed, under a name that cannot be guessed. */
export const scratchFolder = (): string => join(realPath(tmpdir()), `${SCRATCH_PREFIX}${newId()}${newId()}`);

/** Removes a scratch folder with all that is in it. A session's own output folder is left alone. */
export function removeScratch(folder: string): void {
  if (!scratches.delete(folder)) return;
  attempt(() => rmSync(folder, { recursive: true, force: true }));
  if (!scratches.size) process.off("exit", removeScratches);
}

const removeScratches = (): void => scratches.forEach(removeScratch);

export function makeOutputFolder(folder: string): void {
  makePrivateFolder(folder);
  if (!basename(folder).startsWith(SCRATCH_PREFIX)) return;
  // A second Ctrl-C ends the process before its turn has ended.
  if (!scratches.size) process.on("exit", removeScratches);
  scratches.add(folder);
}

/** Keeps the last `size` bytes that it was given, in flat memory. */
export function tailBuffer(size: number): { add(chunk: Buffer): void; bytes(): Buffer } {
  let ring: Buffer | undefined;
  let total = 0;
  return {
    add(chunk) {
      ring ??= Buffer.allocUnsafe(size);
      const kept = chunk.subarray(Math.max(0, chunk.length - size));
      const copied = kept.copy(ring, (total + chunk.length - kept.length) % size);
      kept.copy(ring, 0, copied);
      total += chunk.length;
    },
    bytes() {
      if (!ring || total <= size) return ring?.subarray(0, total) ?? Buffer.alloc(0);
      return Buffer.concat([ring.subarray(total % size), ring.subarray(0, total % size)]);
    },
  };
}

export interface Spill {
  write(chunk: Buffer): void;
  /** The file's path, and whether its middle is missing. Undefined if it could not be written. */
  close(): { path: string; isCapped: boolean } | undefined;
}

/** Starts a spill file. It never throws: with no room on the disk, the output merely goes unsaved. */
export function openSpill(folder: string): Spill {
  const path = join(folder, `${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}-${newId()}.txt`);
  const file = attempt(() => {
    makeOutputFolder(folder);
    removeOldSpills(folder);
    return openSync(path, "wx", PRIVATE_FILE);
  });
  const headBytes = SPILL_CAP_BYTES - KEPT_TAIL_BYTES;
  const tail = tailBuffer(KEPT_TAIL_BYTES);
  let total = 0;
  let failed = false;

  function save(bytes: Buffer | string): void {
    try {
      if (file !== undefined && !failed) writeFileSync(file, bytes);
    } catch {
      failed = true;
    }
  }

  return {
    write(chunk) {
      const room = Math.max(0, headBytes - total);
      if (room) save(chunk.subarray(0, room));
      if (chunk.length > room) tail.add(chunk.subarray(room));
      total += chunk.length;
    },
    close() {
      if (file === undefined) return undefined;
      const isCapped = total > SPILL_CAP_BYTES;
      if (isCapped) save(`\n[${grouped(total - SPILL_CAP_BYTES + GAP_NOTE_BYTES)} bytes left out]\n`);
      save(tail.bytes().subarray(isCapped ? GAP_NOTE_BYTES : 0));
      closeSync(file);
      if (failed) attempt(() => rmSync(path));
      return failed ? undefined : { path, isCapped };
    },
  };
}

/** Saves text that the log also holds, for a pointer to name. False if it was there already: it then stays a week more. */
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

/** Retention: a file goes after a week, or sooner once newer ones fill the folder's share. */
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
