/** Lists the files below a folder as git would see them. */

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { attempt } from "../core/errors.ts";
import { readText } from "../store/read.ts";
import { isInside, realPath } from "../store/real-path.ts";
import { foldersFromRepositoryRoot } from "../store/repository.ts";

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

/** Yields real paths in name order. It passes over .git, ignored and hidden paths, and links that lead outside. */
export function walkFiles(root: string, isHidden: (path: string) => boolean): Generator<string> {
  function* walk(folder: string, inherited: IgnoreFile[]): Generator<string> {
    const entries = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    const ignores = entries.some(({ name }) => name === ".gitignore")
      ? [...inherited, ...ignoreFileIn(folder)]
      : inherited;
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (entry.name === ".git" || isIgnored(entry.isDirectory() ? `${path}/` : path, ignores) || isHidden(path))
        continue;
      if (entry.isDirectory()) yield* walk(path, ignores);
      else if (entry.isFile() || (entry.isSymbolicLink() && attempt(() => leadsToFileInside(path)))) yield path;
    }
  }

  function leadsToFileInside(link: string): boolean {
    const target = realPath(link);
    return isInside(target, root) && !isHidden(target) && statSync(target).isFile();
  }

  const above = foldersFromRepositoryRoot(root).slice(0, -1).flatMap(ignoreFileIn);
  // Naming an ignored folder is a wish to see inside it.
  return walk(root, isIgnored(`${root}/`, above) ? [] : above);
}

function ignoreFileIn(folder: string): IgnoreFile[] {
  const path = join(folder, ".gitignore");
  const text = attempt(() => statSync(path).isFile() && readText(path));
  return text ? [{ folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }] : [];
}

function isIgnored(path: string, ignores: IgnoreFile[]): boolean {
  for (const { folder, rules } of ignores.toReversed()) {
    const { ignored, unignored } = rules.test(path.slice(folder.length).replace(/^\//, ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}
