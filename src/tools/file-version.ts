/** Tells the versions of a file apart, so that no change is made from a copy that is out of date. */
import { readFileSync, statSync } from "node:fs";
import type { SeenFile } from "../core/entries.ts";

/** A larger file goes by its size and time, so that reading one page of it stays quick. */
const LARGEST_BY_CONTENT = 1024 * 1024;
const MISSING = "missing";

/** The version of the file at a path. `content` is what it holds, if that has just been read. */
export function versionOf(path: string, content?: Uint8Array): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return MISSING;
  if (!stats.isFile() || stats.size > LARGEST_BY_CONTENT) return `${stats.size}@${stats.mtimeMs}`;
  const bytes = content ?? readFileSync(path);
  return `${bytes.length}:${process.getBuiltinModule("node:zlib").crc32(bytes).toString(36)}`;
}

/** True if someone else has changed a file since the model last saw it. False if the model never saw it, or it is gone. */
export function hasChangedUnseen(version: string, newestFirst: Iterable<SeenFile>): boolean {
  let expected = version;
  for (const seen of version === MISSING ? [] : newestFirst) {
    if (seen.version !== expected) return true;
    if (!seen.isPartial || !seen.from) return false;
    // An edit shows the model only a part, so what counts is whether it had seen the version before the edit.
    expected = seen.from;
  }
  return false;
}
