/** Matches the patterns of file rules against real paths. */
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
function split(pattern: string, { folder, home }: Places): { base: string; glob: string } {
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

/** For `ask` and `deny`: any letter case, through links, and all that lies inside a matching folder. */
export function forbiddenBy(pattern: string, places: Places): (path: string) => boolean {
  const { base, glob } = split(pattern, places);
  const anchors = /^(\*\*\/|[^/~]+$)/.test(pattern) ? undefined : [base, attempt(() => realPath(base)) ?? base];
  const globs = [glob, `${glob}/**`].map((each) => each.toLowerCase().replace("//", "/"));
  return (path) => {
    const roots = anchors ?? [isInside(path, places.folder) ? places.folder : "/"];
    const lowered = path.toLowerCase();
    return roots.some((root) => {
      const below = lowered.slice(root.length).replace(/^\//, "");
      return isInside(lowered, root.toLowerCase()) && (!glob || globs.some((each) => matchesGlob(each, below || "*")));
    });
  };
}
