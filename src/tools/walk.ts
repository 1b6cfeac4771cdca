/** Lists the files below a folder as git would see them. */

import { type Dirent, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { attempt } from "../core/errors.ts";
import { escapeRegExp } from "../core/text.ts";
import type { Environment } from "../core/tool.ts";
import { textOrNothing } from "../store/git-folder.ts";
import { foldersFromRepositoryRoot } from "../store/project.ts";
import { isInside, realPath } from "../store/real-path.ts";
import { type GitView, gitView } from "./git-view.ts";

interface IgnoreFile {
  /** How much of a path is the folder that the rules start from. */
  prefixLength: number;
  rules: Ignore;
  /** A quick first test: no rule can match a path that fails it. */
  sieve: RegExp;
}

/** What decides about the entries of one folder. */
interface Scope {
  git?: GitView;
  /** The strongest comes first. */
  ignores: IgnoreFile[];
  /** Inside an ignored folder, only tracked files count. */
  isIgnored?: boolean;
}

/** A folder's path with one slash at its end. */
export const prefixOf = (folder: string): string => (folder.endsWith("/") ? folder : `${folder}/`);

const entriesOf = (folder: string): Dirent[] => attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
const isAmong =
  (entries: Dirent[]) =>
  (wanted: string): boolean =>
    entries.some(({ name }) => name === wanted);

/** Yields real paths in name order. It passes over .git, ignored and hidden paths, and links that lead outside. */
export function* walkFiles(root: string, env: Environment, isHidden: (path: string) => boolean): Generator<string> {
  function open(folder: string, outer: Scope) {
    const entries = entriesOf(folder);
    const scope = scopeIn(folder, outer, env, isAmong(entries));
    return { prefix: prefixOf(folder), scope, entries: entries.sort((a, b) => (a.name < b.name ? 1 : -1)) };
  }

  function isFileInside(entry: Dirent, path: string): boolean {
    if (!entry.isSymbolicLink()) return entry.isFile();
    const target = attempt(() => realPath(path));
    return !!target && isInside(target, root) && !isHidden(target) && !!attempt(() => statSync(target).isFile());
  }

  // A stack, because nested generators would hand each path up through every level.
  const stack = [open(root, scopeAbove(root, env))];
  for (let folder = stack.at(-1); folder; folder = stack.at(-1)) {
    const { prefix, scope, entries } = folder;
    const entry = entries.pop();
    if (!entry) stack.pop();
    if (!entry || entry.name === ".git") continue;
    const path = prefix + entry.name;
    const isFolder = entry.isDirectory();
    const isIgnored = ignoredIn(scope, isFolder ? `${path}/` : path);
    if ((isIgnored && !scope.git?.isTracked(path)) || isHidden(path)) continue;
    if (isFolder) stack.push(open(path, isIgnored ? { ...scope, isIgnored } : entering(path, scope)));
    else if (isFileInside(entry, path)) yield path;
  }
}

/** The paths in one folder. Links count as files, wherever they lead. */
export interface FolderView {
  scope: Scope;
  files: string[];
  folders: string[];
  ignored: string[];
}

/** Sorts one folder's entries, given the view of the folder above. With an `earlier` view of it, the ignore files are not read again. */
export function viewFolder(folder: string, env: Environment, above?: FolderView, earlier?: FolderView): FolderView {
  const entries = entriesOf(folder);
  const outer = (): Scope => {
    if (!above) return scopeAbove(folder, env);
    return ignoredIn(above.scope, `${folder}/`) ? { ...above.scope, isIgnored: true } : entering(folder, above.scope);
  };
  const scope = earlier?.scope ?? scopeIn(folder, outer(), env, isAmong(entries));
  const view: FolderView = { scope, files: [], folders: [], ignored: [] };
  for (const entry of entries) {
    if (entry.name === ".git") continue;
    const path = prefixOf(folder) + entry.name;
    const isFolder = entry.isDirectory();
    const isLeftOut = ignoredIn(scope, isFolder ? `${path}/` : path) && !scope.git?.isTracked(path);
    view[isLeftOut ? "ignored" : isFolder ? "folders" : "files"].push(path);
  }
  return view;
}

const ignoredIn = (scope: Scope, path: string): boolean => scope.isIgnored || matches(path, scope.ignores);

function scopeAbove(root: string, env: Environment): Scope {
  let scope: Scope = { ignores: [] };
  for (const folder of foldersFromRepositoryRoot(root)) {
    // Whoever asks for an ignored folder by name wants to see inside it.
    scope = matches(`${folder}/`, scope.ignores) ? { ...scope, ignores: [] } : entering(folder, scope);
    if (folder !== root) scope = scopeIn(folder, scope, env, (name) => existsSync(join(folder, name)));
  }
  return scope;
}

/** Adds a folder's own rules. A repository inside another follows only its own. */
function scopeIn(folder: string, outer: Scope, env: Environment, has: (name: string) => boolean): Scope {
  const own = has(".git") ? gitView(folder, env) : undefined;
  const scope: Scope = own ? { git: own, ignores: [] } : outer;
  const texts = [...(own?.excludes ?? []), has(".gitignore") ? textOrNothing(join(folder, ".gitignore")) : ""];
  if (!texts.some(Boolean)) return scope;
  const rules = newRules(scope).add(texts.join("\n"));
  return {
    ...scope,
    ignores: [{ prefixLength: prefixOf(folder).length, rules, sieve: sieveOf(texts) }, ...scope.ignores],
  };
}

/** The scope inside a folder that is not ignored. If a weaker ignore file excludes the folder, that rule is cancelled. */
function entering(folder: string, scope: Scope): Scope {
  const ignores = scope.ignores.map((file) => {
    const below = `${folder.slice(file.prefixLength)}/`;
    if (!file.sieve.test(below)) return file;
    // A copy for each folder, because the library remembers every path that it is asked about.
    const rules = newRules(scope).add(file.rules);
    if (file.rules.test(below).ignored) rules.add([`!/${below.replace(/[\\*?[]/g, "\\$&")}`]);
    return { ...file, rules };
  });
  return { ...scope, ignores };
}

/** A path that a rule matches holds the rule's longest plain run of characters. */
function sieveOf(texts: string[]): RegExp {
  const rules = texts.flatMap((text) => text.split("\n")).filter((line) => line.trim() && !line.startsWith("#"));
  const runs = rules.map((rule) =>
    rule.split(/\[.*\]|[^\w.-]/).reduce((longest, run) => (run.length > longest.length ? run : longest), ""),
  );
  return new RegExp(runs.map(escapeRegExp).join("|"), "i");
}

const newRules = ({ git }: Scope): Ignore =>
  ignore({ ignorecase: git?.ignoresCase ?? false, allowRelativePaths: true });

function matches(path: string, ignores: IgnoreFile[]): boolean {
  for (const { prefixLength, rules, sieve } of ignores) {
    const below = path.slice(prefixLength);
    if (!sieve.test(below)) continue;
    const { ignored, unignored } = rules.test(below);
    if (ignored || unignored) return ignored;
  }
  return false;
}
