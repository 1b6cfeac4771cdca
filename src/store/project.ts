/** A project is the git repository or worktree that holds a folder. Finding it starts no process. */
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fingerprint } from "../core/text.ts";

/** The root of the project that holds a folder, if any does. Both paths must be real. The home folder and / never count. */
export function projectOf(folder: string, home: string): string | undefined {
  for (let root = folder; root !== home && root !== dirname(root); root = dirname(root))
    if (existsSync(join(root, ".git"))) return root;
  return undefined;
}

/** A name that is readable, safe as a file's name, and that no other root shares, such as "shop-k3x9q1". */
export function projectName(root: string): string {
  const readable = basename(root)
    .normalize("NFKD")
    .replace(/[^\w.-]+/g, (run) => (/^[\u0300-\u036f]+$/.test(run) ? "" : "-"))
    .replace(/^[.-]+|[.-]+$/g, "")
    .slice(0, 40);
  return `${readable || "project"}-${fingerprint(root).slice(-6)}`;
}

/** The folders from the repository's root down to this one; only this one if it is in no repository. */
export function foldersFromRepositoryRoot(folder: string): string[] {
  const chain = [folder];
  for (let current = folder; !existsSync(join(current, ".git")); chain.unshift(current)) {
    if (dirname(current) === current) return [folder];
    current = dirname(current);
  }
  return chain;
}
