/** Puts files back as they were before some turns. Doing it twice is harmless, so an undo can always be tried again. */
import { lstatSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, sep } from "node:path";
import { type FileChangeEntry, ofKind } from "../../core/entries.ts";
import { attempt, messageOf, unlessMissing } from "../../core/errors.ts";
import { blobsIn, hashOf } from "../../store/blobs.ts";
import { draftOf, removeDraft } from "../../store/draft.ts";
import { withFileLock } from "../../store/file-lock.ts";
import { replaceFile } from "../../store/files.ts";
import { realPath } from "../../store/real-path.ts";
import type { Undoable } from "./find-undo.ts";

export interface Restoration {
  path: string;
  /** Why the file was not restored, if it was not. */
  fault?: string;
  /** The fault can be mended, so the undo is not over. */
  hasFailed?: boolean;
  text: string;
}

type Change = FileChangeEntry & { turn: Undoable };

/** What became of each file that was not as before already. */
export async function restoreFiles(state: string, turns: Undoable[]): Promise<Restoration[]> {
  const changes = turns.flatMap((turn) => ofKind(turn.entries, "file_change").map((change) => ({ ...change, turn })));
  const results: Restoration[] = [];
  for (const path of new Set(changes.map((change) => change.path))) {
    const own = changes.filter((change) => change.path === path);
    try {
      results.push(...(await withFileLock(state, path, () => restore(path, own))));
    } catch (error) {
      const fault = messageOf(error);
      results.push({ path, fault, hasFailed: true, text: `Could not restore ${path}: ${fault}` });
    }
  }
  removeNewFolders(changes);
  return results;
}

/** Removes the folders that were made for the changes, unless something is in them. */
function removeNewFolders(changes: Change[]): void {
  const made = changes.flatMap(({ new_folder }) => new_folder ?? []);
  const isNew = (folder: string): boolean => made.some((top) => (folder + sep).startsWith(top + sep));
  for (const { path } of changes)
    for (let folder = dirname(path); folder !== dirname(folder) && isNew(folder); folder = dirname(folder))
      attempt(() => realPath(folder) === folder && rmdirSync(folder));
}

function restore(path: string, changes: Change[]): Restoration[] {
  const leftAlone = (fault: string): Restoration[] => [{ path, fault, text: `Left ${path} alone: ${fault}.` }];
  const { before: original, turn } = earliest(changes);
  for (const { after } of changes) removeDraft(path, after);
  const stats = unlessMissing(() => lstatSync(path));
  if ((stats && !stats.isFile()) || realPath(path) !== path) return leftAlone("it has changed again since");
  const current = stats ? hashOf(readFileSync(path)) : null;
  if (current === original) return [];
  // Walks back for as long as a change left exactly that content. The loop also visits what it adds.
  const reached = new Set([current]);
  for (const content of reached) for (const { before, after } of changes) if (after === content) reached.add(before);
  if (!reached.has(original)) return leftAlone("it has changed again since");
  const content = original ? blobsIn(turn.files.blobs).get(original) : undefined;
  if (original && !content) return leftAlone("its old content is no longer stored");
  // The person's editor takes no lock of ours.
  const lastCheck = (): void => {
    if (hashOf(readFileSync(path)) !== current) throw new Error("it was changed just now");
  };
  if (original && content) replaceFile(path, content, { lastCheck, draft: draftOf(path, original) });
  else rmSync(path);
  return [{ path, text: `${content ? "Restored" : "Removed"} ${path}` }];
}

/** Turns that ran side by side have no common order, so the first change is one that no other turn led up to. */
function earliest(changes: Change[]): Change {
  const firsts = changes.filter(({ turn }, index) => changes[index - 1]?.turn !== turn);
  const follows = (first: Change): boolean =>
    changes.some(({ turn, after }) => turn !== first.turn && after === first.before);
  return firsts.find((first) => !follows(first)) ?? (firsts[0] as Change);
}
