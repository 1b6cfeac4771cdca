/** Where a path really leads. */
import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { AgentError, attempt, unlessMissing } from "../core/errors.ts";

const MOST_LINKS = 40;

/** The path that the kernel would open. Links are followed before `..` is applied, and the file need not exist. */
export function realPath(written: string): string {
  let links = 0;
  function follow(path: string): string {
    const real = unlessMissing(() => realpathSync.native(path));
    if (real || dirname(path) === path) return real ?? path;
    const parent = follow(dirname(path));
    const next = join(parent, basename(path));
    const target = attempt(() => readlinkSync(next));
    if (!target) return next;
    if (++links > MOST_LINKS) throw new AgentError("usage", `${written} leads through a circle of links.`);
    return follow(startingAt(parent, target));
  }
  return follow(written);
}

/** Joins without tidying, because where `..` leads depends on the links before it. */
export const startingAt = (folder: string, path: string): string => (isAbsolute(path) ? path : folder + sep + path);

/** True if the path is the folder or lies below it. */
export const isInside = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
