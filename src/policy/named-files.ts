/** The files that a command names in its arguments, as far as the line tells. */
import { existsSync } from "node:fs";
import picomatch from "picomatch";
import { attempt } from "../core/errors.ts";
import { namesIn } from "../store/files.ts";
import { toolPath } from "../store/paths.ts";
import { startingAt } from "../store/real-path.ts";
import type { Places } from "./places.ts";
import { wordsRead, wordsWritten } from "./programs.ts";
import type { ShellCommand, ShellLine } from "./shell-line.ts";

export interface NamedFile {
  word: string;
  /** Absolute, with its links not yet followed. */
  path: string;
  writes: boolean;
}

const MOST_FOLDERS = 16;
const MOST_MATCHES = 5000;

const spellOut = (word: string, { home, folder }: Places): string =>
  word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home).replace(/^(\$PWD|\$\{PWD\})(?=\/|$)/, () => folder);

/** The working folder, and each that the line may change to. */
export function foldersOf(line: ShellLine, places: Places): string[] {
  const folders = new Set([places.folder]);
  for (const { words } of line.indirect.filter(({ words }) => /^(cd|pushd)$/.test(words[0] ?? ""))) {
    const target = spellOut(words.slice(1).find((word) => !word.startsWith("-")) ?? "~", places);
    for (const path of [...folders].map((folder) => startingAt(folder, target)))
      if (folders.size < MOST_FOLDERS && existsSync(path)) folders.add(path);
  }
  return [...folders];
}

/** A word counts as a file that is read only if there is such a file. */
export function filesNamedBy({ words, globs }: ShellCommand, folders: string[], places: Places): NamedFile[] {
  const named = (word: string, writes: boolean): NamedFile[] =>
    folders
      .flatMap((folder) => {
        const path = spellOut(word, places);
        return globs.includes(word) ? expand(path, folder) : [startingAt(folder, path)];
      })
      .filter((path) => word && (writes ? attempt(() => toolPath(path, "/")) : existsSync(path)))
      .map((path) => ({ word, path, writes }));
  return [
    ...wordsRead(words).flatMap((word) => named(word, false)),
    ...wordsWritten(words).flatMap((word) => named(word, true)),
  ];
}

function expand(glob: string, folder: string): string[] {
  let paths = [glob.startsWith("/") ? "/" : folder];
  for (const part of glob.split("/").filter(Boolean)) {
    const matches = /[*?[{]/.test(part) ? picomatch(part, { nonegate: true }) : undefined;
    const namesAt = (path: string): string[] =>
      matches ? (attempt(() => namesIn(path)) ?? []).filter((name) => matches(name)) : [part];
    paths = paths.flatMap((path) => namesAt(path).map((name) => startingAt(path, name))).slice(0, MOST_MATCHES);
  }
  return paths;
}
