/** How snapshots and undo both look at one file. */
import { constants, lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { attempt, codeOf } from "../../core/errors.ts";
import { realPath } from "../../store/real-path.ts";

export const LARGEST_KEPT_BYTES = 20 * 1024 * 1024;
const UNKEPT = "unkept:";
/** A little more than a tick of the clock that file times come from. */
export const TICK_MS = 20;

export const isLink = (mode = 0): boolean => (mode & constants.S_IFMT) === constants.S_IFLNK;

/** True if no part of a path is a link, so that what is written there cannot land somewhere else. */
export const hasNoLinks = (path: string): boolean => attempt(() => realPath(path)) === path;

/** Stands for the hash of content that is not kept. */
export const unkeptMark = ({ size, mtimeMs, ino }: Stats): string => `${UNKEPT}${size}-${mtimeMs}-${ino}`;
export const isUnkept = (hash: string | null): boolean => Boolean(hash?.startsWith(UNKEPT));

/** A link's content is where it leads. */
export const contentAt = (path: string, stats: Stats): Buffer =>
  stats.isSymbolicLink() ? readlinkSync(path, "buffer") : readFileSync(path);

const MISSING_IS_FINE = { throwIfNoEntry: false };

/** What is at a path, without following a link. Undefined if nothing is there, or we may not look. */
export function statsAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, MISSING_IS_FINE);
  } catch (error) {
    if (["ENOTDIR", "ELOOP", "EACCES", "ENAMETOOLONG"].includes(codeOf(error))) return undefined;
    throw error;
  }
}

/** False for a file so fresh that another change could leave its times as they are. Some disks count whole seconds. */
export const hasSettled = ({ ctimeMs }: Stats, now: number): boolean =>
  now - ctimeMs > (ctimeMs % 1000 ? TICK_MS : 2000);
