/**
 * Gives a path its old content, mode and kind in one step. A crash leaves the old or the new.
 * Unlike `replaceFile`, it replaces a link and does not follow it, and other work goes on while it waits for the disk.
 */
import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsync,
  openSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { promisify } from "node:util";
import { attempt } from "../../core/errors.ts";
import { hashOf } from "../../store/blobs.ts";
import { draftOf } from "../../store/draft.ts";
import { PRIVATE_FILE } from "../../store/files.ts";
import { isLink, statsAt } from "./file-state.ts";

/** `found` is what was at the path when the plan was made. Without a `mode`, a file that is there keeps its own. */
export async function putBack(path: string, content: Buffer, mode: number | undefined, found?: Stats): Promise<void> {
  const file = found?.isFile() ? found : undefined;
  // A file that is read-only and is to stay so has been protected by the person.
  if (file && (mode ?? file.mode) === file.mode) accessSync(path, constants.W_OK);
  const draft = draftOf(path, hashOf(content));
  rmSync(draft, { force: true });
  try {
    if (isLink(mode)) symlinkSync(content, draft);
    else await writeSynced(draft, content, mode ?? file?.mode, file);
    // The person's editor takes no lock of ours.
    const latest = statsAt(path);
    if (latest?.ctimeMs !== found?.ctimeMs || latest?.size !== found?.size) throw new Error("it was changed just now");
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

async function writeSynced(path: string, content: Buffer, mode: number | undefined, owner?: Stats): Promise<void> {
  const file = openSync(path, "wx", mode ? PRIVATE_FILE : 0o666);
  try {
    writeFileSync(file, content);
    if (owner) attempt(() => fchownSync(file, owner.uid, owner.gid));
    if (mode) fchmodSync(file, mode);
    await promisify(fsync)(file);
  } finally {
    closeSync(file);
  }
}
