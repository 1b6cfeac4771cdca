/** Matches the patterns of file rules against real paths. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../core/errors.ts";
import { absolutePath } from "../store/paths.ts";
import { isInside, realPath } from "../store/real-path.ts";
import { holdsSecrets, type Places } from "./places.ts";

const compiled = new Map<string, (path: string) => boolean>();

function matchesGlob(glob: string, path: string): boolean {
  if (!compiled.has(glob)) compiled.set(glob, picomatch(glob, { dot: true, nonegate: true }));
  return compiled.get(glob)?.(path) ?? false;
}

/** A pattern as the folder that it starts in and the glob below that. With no slash, it matches at any depth. */
export function split(pattern: string, { folder, home }: Places): { base: string; glob: string } {
  const { base, glob, prefix } = picomatch.scan(pattern.includes("/") || pattern === "~" ? pattern : `**/${pattern}`);
  return { base: absolutePath((prefix + base).replace(/\\(.)/g, "$1"), folder, home), glob };
}

/**
 * For `allow`: a link in the working folder never widens a pattern, and secrets
 * are covered only by one that names them.
 */
export function allowsPath(pattern: string, path: string, places: Places): boolean {
  const { base, glob } = split(pattern, places);
  const root =
    pattern.startsWith("/") || pattern.startsWith("~") ? (isInside(base, places.folder) ? base : realPath(base)) : base;
  if (holdsSecrets(path, places) && !holdsSecrets(join(root, glob), places)) return false;
  return isInside(path, root) && (!glob || matchesGlob(glob, path.slice(root.length).replace(/^\//, "")));
}

const folded = (text: string): string => text.normalize().toLowerCase();

/** For `ask` and `deny`: any letter case, through links, and all that lies inside a matching folder. */
export function forbiddenBy(pattern: string, places: Places): (path: string) => boolean {
  const { base, glob } = split(pattern, places);
  // In a .gitignore, a leading slash means the project's own folder.
  const bases = pattern.startsWith("/") && !existsSync(base) ? [base, join(places.folder, base)] : [base];
  const anchors = /^(\*\*\/|[^/~]+$)/.test(pattern)
    ? undefined
    : bases.flatMap((each) => [each, attempt(() => realPath(each)) ?? each]).map(folded);
  const globs = [glob, `${glob}/**`].map((each) => folded(each).replace("//", "/"));
  // A name such as "Tax (2024)" is no glob to its writer, and one with no slash may be a link.
  const plain = absolutePath(pattern.replace(/\/\*\*$/, "/"), places.folder, places.home);
  const named = [plain, attempt(() => realPath(plain)) ?? plain].map(folded);
  return (path) => {
    const roots = anchors ?? [isInside(path, places.folder) ? folded(places.folder) : "/"];
    const lowered = folded(path);
    if (named.some((each) => isInside(lowered, each))) return true;
    return roots.some((root) => {
      const below = lowered.slice(root.length).replace(/^\//, "");
      return isInside(lowered, root) && (!glob || globs.some((each) => matchesGlob(each, below || "*")));
    });
  };
}
