import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The folders from the repository's root down to this one; only this one if it is in no repository. */
export function foldersFromRepositoryRoot(folder: string): string[] {
  const chain = [folder];
  for (let current = folder; !existsSync(join(current, ".git")); chain.unshift(current)) {
    if (dirname(current) === current) return [folder];
    current = dirname(current);
  }
  return chain;
}
