/** Questions about lists of paths. */
import { existsSync } from "node:fs";
import { isInside, realPath } from "./real-path.ts";

/** True if the path is one of the folders or lies below one. */
export const isInAny = (path: string, folders: string[]): boolean => folders.some((folder) => isInside(path, folder));

/** True if the path lies in one of the others, or one of them lies in it. */
export const overlaps = (path: string, others: string[]): boolean =>
  others.some((other) => isInside(path, other) || isInside(other, path));

/** The paths that do not lie in another of them. */
export const outermost = (paths: string[]): string[] =>
  [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && isInside(path, other)));

/** The real paths of those that exist. */
export const existing = (paths: string[]): string[] => [...new Set(paths.filter(existsSync).map(realPath))];
