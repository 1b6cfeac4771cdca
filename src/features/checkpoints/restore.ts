/** Puts files back as they were before some changes. Doing it twice is harmless, so an undo can always be tried again. */
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, sep } from "node:path";
import { attempt, messageOf } from "../../core/errors.ts";
import { blobsIn, hashOf } from "../../store/blobs.ts";
import { draftOf, removeDraft } from "../../store/draft.ts";
import { withFileLock } from "../../store/file-lock.ts";
import { replaceFile } from "../../store/files.ts";
import { byPath, type Change, isByCommand, storedContent } from "./changes.ts";
import { contentAt, hasNoLinks, isLink, isUnkept, statsAt } from "./file-state.ts";
import { earliest, planFor } from "./restore-plan.ts";
import { setAside } from "./set-aside.ts";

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
  // New files go first, as one may stand where a folder was, or lie in a folder where a file was.
  for (const isRemoving of [true, false]) {
    for (const [path, own] of groups) {
      const isNew = !earliest(own).before;
      if (isNew !== isRemoving) continue;
      try {
        results.set(path, await withFileLock(state, path, () => restore(state, path, own, asideFolder)));
      } catch (error) {
        const fault = messageOf(error);
        results.set(path, { path, fault, hasFailed: true, text: `Could not restore ${path}: ${fault}` });
      }
    }
    if (isRemoving) removeNewFolders(changes);
  }
  return [...groups.keys()].flatMap((path) => results.get(path) ?? []);
}

/** Removes the folders that were made for the changes, unless something is in them. */
function removeNewFolders(changes: Change[]): void {
  const made = [...new Set(changes.flatMap(({ new_folder }) => new_folder ?? []))];
  const isNew = (folder: string): boolean => made.some((top) => (folder + sep).startsWith(top + sep));
  for (const { path } of changes)
    for (let folder = dirname(path); folder !== dirname(folder) && isNew(folder); folder = dirname(folder))
      if (hasNoLinks(folder)) attempt(() => rmdirSync(folder));
}

function restore(state: string, path: string, changes: Change[], asideFolder?: string): Restoration | undefined {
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
  // The person's editor takes no lock of ours.
  const lastCheck = (): void => {
    const latest = statsAt(path);
    if (latest?.ctimeMs !== stats?.ctimeMs || latest?.size !== stats?.size) throw new Error("it was changed just now");
  };
  const draft = draftOf(path, hashOf(content));
  if (stats?.isFile() && !isLink(mode) && (mode ?? stats.mode) === stats.mode) {
    replaceFile(path, content, { lastCheck, draft });
  } else {
    rmSync(draft, { force: true });
    if (isLink(mode)) symlinkSync(content, draft);
    else replaceFile(draft, content, { modeIfNew: mode ?? 0o666, lastCheck, draft });
    if (mode && !isLink(mode)) chmodSync(draft, mode);
    renameSync(draft, path);
  }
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
