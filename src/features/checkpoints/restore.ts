/** Puts files back as they were before some turns. Doing it twice is harmless, so an undo can always be tried again. */
import { lstatSync, readFileSync, rmSync } from "node:fs";
import { type FileChangeEntry, ofKind } from "../../core/entries.ts";
import { messageOf, unlessMissing } from "../../core/errors.ts";
import { blobsIn, hashOf } from "../../store/blobs.ts";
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
  return results;
}

function restore(path: string, changes: Change[]): Restoration[] {
  const leftAlone = (fault: string): Restoration[] => [{ path, fault, text: `Left ${path} alone: ${fault}.` }];
  const { before: original, turn } = earliest(changes);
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
  if (content) replaceFile(path, content);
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
