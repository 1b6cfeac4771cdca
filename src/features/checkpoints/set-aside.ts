/**
 * A snapshot cannot tell a command's change from one that the person saved while the command ran.
 * So undo destroys neither: it first sets the file aside, in a folder that is pruned as an unused store is.
 */
import { copyFileSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { fingerprint } from "../../core/text.ts";
import { makePrivateFolder } from "../../store/files.ts";
import { statsAt } from "./file-state.ts";
import { openStore, storeAt } from "./store.ts";

/** It depends on the turn alone, so an undo that is tried again adds to the same folder. */
export const asideFolderOf = (state: string, turn: string): string => storeAt(state, `undone-${fingerprint(turn)}`);

/** Saves a file or a link in the folder, under its full path. A move needs no room, and no right to read the file. */
export function setAside(folder: string, path: string, { mayMove }: { mayMove: boolean }): void {
  const copy = join(folder, path);
  openStore(folder);
  makePrivateFolder(dirname(copy));
  rmSync(copy, { force: true });
  // A move fails if the state folder is on another disk.
  if (mayMove) attempt(() => renameSync(path, copy));
  const stats = statsAt(path);
  if (stats?.isSymbolicLink()) symlinkSync(readlinkSync(path, "buffer"), copy);
  else if (stats) copyFileSync(path, copy);
}
