/** Matches the patterns of file rules against real paths. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../core/errors.ts";
import { isInAny, overlaps } from "../store/path-lists.ts";
import { absolutePath } from "../store/paths.ts";
import { isInside, realPath } from "../store/real-path.ts";
import { holdsSecrets, type Places } from "./places.ts";

const compiled = new Map<string, (path: string) => boolean>();

function matchesGlob(glob: string, path: string): boolean {
  if (!compiled.has(glob)) compiled.set(glob, picomatch(glob, { dot: true, nonegate: true }));
  return compiled.get(glob)?.(path) ?? false;
}

/** A pattern as the folder that it starts in and the glob below that. With no slash, it matches at any depth. */
function split(pattern: string, { folder, home }: Places): { base: string; glob: string } {
  const { base, glob, prefix } = picomatch.scan(pattern.includes("/") || pattern === "~" ? pattern : `**/${pattern}`);
  return { base: absolutePath((prefix + base).replace(/\\(.)/g, "$1"), folder, home), glob };
}

/**
 * Whether an `allow` pattern covers a path. Links inside the working folder are not followed, because a repository
 * could point them anywhere. A secret is covered only by a pattern that itself names a secret.
 */
export function allowsPath(pattern: string, path: string, places: Places): boolean {
  const { base, glob } = split(pattern, places);
  const root =
    pattern.startsWith("/") || pattern.startsWith("~") ? (isInside(base, places.folder) ? base : realPath(base)) : base;
  if (holdsSecrets(path, places) && !holdsSecrets(join(root, glob), places)) return false;
  return isInside(path, root) && (!glob || matchesGlob(glob, path.slice(root.length).replace(/^\//, "")));
}

const folded = (text: string): string => text.normalize().toLowerCase();

/** Where an `ask` or `deny` pattern applies. */
interface Extent {
  /** The folders that it starts in, with their links not yet followed. */
  bases: string[];
  /** What must match below a base. With none, all of it does. */
  glob: string;
  /** The path that it spells if it is read as no glob, because the writer of "Tax (2024)" means a plain name. */
  plain: string;
}

export function extentOf(pattern: string, places: Places): Extent {
  const { base, glob } = split(pattern, places);
  // In a .gitignore, a leading slash means the project's own folder.
  const bases = pattern.startsWith("/") && !existsSync(base) ? [base, join(places.folder, base)] : [base];
  return { bases, glob, plain: absolutePath(pattern.replace(/\/\*\*$/, "/"), places.folder, places.home) };
}

const matchesAnywhere = (pattern: string): boolean => /^(\*\*\/|[^/~]+$)/.test(pattern);

/** Each path as written and where it really leads, in the form in which paths are compared. */
const spellingsOf = (paths: string[]): string[] =>
  paths.flatMap((path) => [path, attempt(() => realPath(path)) ?? path]).map(folded);

/** A test for the paths that an `ask` or `deny` pattern covers: in any letter case, through links, and all inside them. */
export function forbiddenBy(pattern: string, places: Places): (path: string) => boolean {
  const { bases, glob, plain } = extentOf(pattern, places);
  const anchors = matchesAnywhere(pattern) ? undefined : spellingsOf(bases);
  const globs = [glob, `${glob}/**`].map((each) => folded(each).replace("//", "/"));
  const named = spellingsOf([plain]);
  return (path) => {
    const roots = anchors ?? [isInside(path, places.folder) ? folded(places.folder) : "/"];
    const lowered = folded(path);
    if (isInAny(lowered, named)) return true;
    return roots.some((root) => {
      const below = lowered.slice(root.length).replace(/^\//, "");
      return isInside(lowered, root) && (!glob || globs.some((each) => matchesGlob(each, below || "*")));
    });
  };
}

/** A test for the folders in which an `ask` or `deny` pattern could cover something. */
export function couldApplyIn(pattern: string, places: Places): (folder: string) => boolean {
  if (matchesAnywhere(pattern)) return () => true;
  const { bases, plain } = extentOf(pattern, places);
  const starts = spellingsOf([...bases, plain]);
  return (folder) => overlaps(folded(folder), starts);
}
