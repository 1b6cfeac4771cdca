/** Puts files back as they were before some changes. Doing it twice is harmless, so an undo can always be tried again. */
import { mkdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { attempt, messageOf } from "../../core/errors.ts";
import { blobsIn } from "../../store/blobs.ts";
import { removeDraft } from "../../store/draft.ts";
import { withFileLock } from "../../store/file-lock.ts";
import { byPath, type Change, isByCommand, storedContent } from "./changes.ts";
import { contentAt, hasNoLinks, isUnkept, statsAt } from "./file-state.ts";
import { putBack } from "./put-back.ts";
import { earliest, planFor } from "./restore-plan.ts";
import { setAside } from "./set-aside.ts";

/** Most of the time goes on waiting for the disk, which syncs several files as fast as one. */
const FILES_AT_ONCE = 8;

export interface Restoration {
  path: string;
  /** Why the file was not restored, if it was not. */
  fault?: string;
  /** The file could not be written. The person can mend that, and try again. */
  hasFailed?: boolean;
  /** What the person is told. */
  text: string;
}

const leftAlone = (path: string, fault: string): Restoration => ({
  path,
  fault,
  text: `Left ${path} alone: ${fault}.`,
});

/** What `restoreFiles` would do now, in a line for each file. */
export function previewRestoring(state: string, changes: Change[]): Restoration[] {
  return [...byPath(changes)].flatMap(([path, own]) => {
    const plan = attempt(() => planFor(state, path, own));
    if (typeof plan === "string") return { path, fault: plan, text: `Leaves ${path} alone: ${plan}.` };
    return plan ? { path, text: `${plan.content ? "Restores" : "Removes"} ${path}` } : [];
  });
}

/**
 * Returns what became of each file that was not as before already.
 * With `asideFolder`, each file that a command changed is saved there before it is overwritten or removed.
 */
export async function restoreFiles(state: string, changes: Change[], asideFolder?: string): Promise<Restoration[]> {
  const groups = byPath(changes);
  const results = new Map<string, Restoration | undefined>();
  async function restoreAll(paths: string[]): Promise<void> {
    // Each lane takes the next path from the one iterator.
    const left = paths.values();
    const lane = async (): Promise<void> => {
      for (const path of left) results.set(path, await tryRestoring(state, path, groups.get(path) ?? [], asideFolder));
    };
    await Promise.all(Array.from({ length: FILES_AT_ONCE }, lane));
  }
  const isNew = (path: string): boolean => !earliest(groups.get(path) ?? []).before;
  // New files go first, as one may stand where a folder was, or lie in a folder where a file was.
  await restoreAll([...groups.keys()].filter(isNew));
  removeNewFolders(changes);
  await restoreAll([...groups.keys()].filter((path) => !isNew(path)));
  return [...groups.keys()].flatMap((path) => results.get(path) ?? []);
}

/** Removes the folders that were made for the changes, unless something is in them. */
function removeNewFolders(changes: Change[]): void {
  const made = new Set(changes.flatMap(({ new_folder }) => new_folder ?? []));
  const isNew = (folder: string): boolean => folder !== dirname(folder) && (made.has(folder) || isNew(dirname(folder)));
  for (const { path } of changes)
    for (let folder = dirname(path); isNew(folder); folder = dirname(folder))
      if (hasNoLinks(folder)) attempt(() => rmdirSync(folder));
}

async function tryRestoring(
  state: string,
  path: string,
  changes: Change[],
  asideFolder?: string,
): Promise<Restoration | undefined> {
  try {
    return await withFileLock(state, path, () => restore(state, path, changes, asideFolder));
  } catch (error) {
    const fault = messageOf(error);
    return { path, fault, hasFailed: true, text: `Could not restore ${path}: ${fault}` };
  }
}

async function restore(
  state: string,
  path: string,
  changes: Change[],
  asideFolder?: string,
): Promise<Restoration | undefined> {
  for (const { after } of changes) if (after) removeDraft(path, after);
  const plan = planFor(state, path, changes);
  if (typeof plan !== "object") return plan === undefined ? undefined : leftAlone(path, plan);
  const { content, mode, stats, current } = plan;
  // A redo will need what is there now.
  if (stats && current && !isUnkept(current) && !storedContent(state, changes, current))
    attempt(() => blobsIn(earliest(changes).turn.files.blobs).put(contentAt(path, stats)));
  if (stats && asideFolder && changes.some(isByCommand)) setAside(asideFolder, path, { mayMove: !content });
  if (!content) {
    rmSync(path, { force: true });
    return { path, text: `Removed ${path}` };
  }
  if (!stats && !makeRoomFor(path)) return leftAlone(path, "something else is in its place");
  await putBack(path, content, mode, stats);
  return { path, text: `Restored ${path}` };
}

/** Makes a missing file's folder. False if a link, a file or a folder with something in it is in the way. */
function makeRoomFor(path: string): boolean {
  let above = dirname(path);
  while (!statsAt(above)) above = dirname(above);
  if (!statsAt(above)?.isDirectory() || !hasNoLinks(above)) return false;
  mkdirSync(dirname(path), { recursive: true });
  attempt(() => rmdirSync(path));
  return !statsAt(path);
}
