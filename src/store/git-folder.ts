/** Reads what git keeps of a project, without running it. */
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import { readText } from "./read.ts";

/** The text of an ordinary file that can be read, and "" for anything else. */
export const textOrNothing = (path: string): string => attempt(() => statSync(path).isFile() && readText(path)) || "";

export const gitFile = (path: string): string => textOrNothing(path).trim();

/** The git folder of a project's root, and the one that it shares with other worktrees. */
export function gitFolders(root: string): { own: string; common: string } {
  const link = /^gitdir: (.+)/.exec(gitFile(join(root, ".git")))?.[1];
  const own = link ? resolve(root, link) : join(root, ".git");
  return { own, common: resolve(own, gitFile(join(own, "commondir"))) };
}

/** The branch that is checked out, or the start of the commit's hash if there is none. */
export function branchOf(root: string): string | undefined {
  const [, branch, commit] =
    /^ref: refs\/heads\/(?!\.invalid$)(\S+)$|^([0-9a-f]{7})/.exec(gitFile(join(gitFolders(root).own, "HEAD"))) ?? [];
  return branch ? oneLine(branch, 100) : commit;
}
