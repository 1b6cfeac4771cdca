/** Where a path really leads. */
import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { attempt, unlessMissing } from "../core/errors.ts";

/** The absolute path with all links followed, also where its end does not exist yet. */
export function realPath(path: string): string {
  const real = unlessMissing(() => realpathSync.native(path));
  if (real) return real;
  const parent = realPath(dirname(path));
  const danglingTarget = attempt(() => readlinkSync(path));
  return danglingTarget ? realPath(resolve(parent, danglingTarget)) : join(parent, basename(path));
}

/** True if the path is the folder or lies below it. */
export const isInside = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
