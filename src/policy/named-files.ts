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

/** The word with the variables filled in whose values are known here. */
const spellOut = (word: string, { home, folder }: Places): string =>
  word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home).replace(/^(\$PWD|\$\{PWD\})(?=\/|$)/, () => folder);

/** True for a word of the command that a variable or another command's output fills in. */
export const isUnknown = (word: string, { dynamicWords }: ShellCommand, places: Places): boolean =>
  dynamicWords.includes(word) && !word.startsWith("<(") && /[$`]/.test(spellOut(word, places));

export interface Folders {
  /** The working folder, and each that the line may change to. */
  paths: string[];
  /** The line changes its folder at some point. */
  moves: boolean;
  /** It can reach no folder but these. */
  isComplete: boolean;
  /** It changes to a folder that a variable names, which could be any. */
  goesAnywhere: boolean;
}

/** Where the commands of a line may run. */
export function foldersOf(line: ShellLine, places: Places): Folders {
  const folders = new Set([places.folder]);
  const changes = line.possible.filter(({ words }) => /^(cd|pushd|popd)$/.test(words[0] ?? ""));
  let isComplete = !line.repeats;
  for (const { words, dynamicWords } of changes.filter(({ words }) => words[0] !== "popd")) {
    const target = spellOut(words.slice(1).find((word) => !word.startsWith("-")) ?? "~", places);
    for (const path of [...folders].map((folder) => startingAt(folder, target)))
      if (folders.size < MOST_FOLDERS && attempt(() => toolPath(path, "/"))) folders.add(path);
    // `cd link/..` goes back to where it came from, while the system goes to the folder above the link's target.
    isComplete &&=
      !dynamicWords.length && !words.includes("-") && !/^~|\.\./.test(target) && folders.size < MOST_FOLDERS;
  }
  const goesAnywhere = changes.some((change) => change.words.some((word) => isUnknown(word, change, places)));
  return { paths: [...folders], moves: changes.length > 0, isComplete, goesAnywhere };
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
