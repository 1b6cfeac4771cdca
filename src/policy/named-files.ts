/** The files that a command names in its arguments, as far as the line tells. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../core/errors.ts";
import { namesIn } from "../store/files.ts";
import { toolPath } from "../store/paths.ts";
import { startingAt } from "../store/real-path.ts";
import type { Places } from "./places.ts";
import { transferIn, wordsRead, wordsWritten } from "./programs.ts";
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

export interface Folders {
  /** The working folder, and each that the line may change to. */
  paths: string[];
  /** The line changes its folder at some point. */
  moves: boolean;
  /** It can reach no folder but these. */
  isComplete: boolean;
}

/** Where the commands of a line may run. */
export function foldersOf(line: ShellLine, places: Places): Folders {
  const folders = new Set([places.folder]);
  const changes = line.indirect.filter(({ words }) => /^(cd|pushd|popd)$/.test(words[0] ?? ""));
  let isComplete = !line.repeats;
  for (const { words, isDynamic } of changes.filter(({ words }) => words[0] !== "popd")) {
    const target = spellOut(words.slice(1).find((word) => !word.startsWith("-")) ?? "~", places);
    for (const path of [...folders].map((folder) => startingAt(folder, target)))
      if (folders.size < MOST_FOLDERS && attempt(() => toolPath(path, "/"))) folders.add(path);
    // The shell resolves the .. of a cd by text, and not as the system does.
    isComplete &&= !isDynamic && !words.includes("-") && !/^~|\.\./.test(target) && folders.size < MOST_FOLDERS;
  }
  return { paths: [...folders], moves: changes.length > 0, isComplete };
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
  const { target, sources } = transferIn(words);
  const copies = named(target, true)
    .filter(({ path }) => existsSync(`${path}/`))
    .flatMap((folder) => sources.map((source) => ({ ...folder, path: startingAt(folder.path, basename(source)) })));
  return [
    ...wordsRead(words).flatMap((word) => named(word, false)),
    ...wordsWritten(words).flatMap((word) => named(word, true)),
    ...copies,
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
