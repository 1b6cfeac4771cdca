/** The logged changes of some turns, file by file, with the contents that they name. */
import { type FileChangeEntry, type LoggedTurn, ofKind } from "../../core/entries.ts";
import type { SessionFiles } from "../../store/paths.ts";
import { kept, storeAt } from "./store.ts";

export type ChangingTurn = LoggedTurn & { files: SessionFiles };

/** Null stands for no file, on either side. */
export type Change = Omit<FileChangeEntry, "after"> & { after: string | null; turn: ChangingTurn };

export const changesOf = (turns: ChangingTurn[]): Change[] =>
  turns.flatMap((turn) =>
    ofKind(turn.entries, "file_change").map((change) => ({ ...change, after: change.after || null, turn })),
  );

/** The changes that lead back. Undoing those is a redo. */
export const reversed = (changes: Change[]): Change[] =>
  changes.toReversed().map((change) => ({
    ...change,
    before: change.after,
    after: change.before,
    mode_before: change.mode_after,
    mode_after: change.mode_before,
    new_folder: undefined,
  }));

export function byPath(changes: Change[]): Map<string, Change[]> {
  const groups = new Map<string, Change[]>();
  for (const change of changes) groups.set(change.path, [...(groups.get(change.path) ?? []), change]);
  return groups;
}

/** The content with this hash, from wherever one of the changes has it stored. */
export function storedContent(state: string, changes: Change[], hash: string): Buffer | undefined {
  for (const { store, turn } of changes) {
    const content = kept(store ? storeAt(state, store) : turn.files.blobs, hash);
    if (content) return content;
  }
  return undefined;
}
