/**
 * A sandbox cannot guard a .git or an .agents that does not exist yet. One that a command makes could have git or the
 * agent run something outside, so it is renamed.
 */
import { chmodSync, lstatSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../../../core/errors.ts";
import { newId } from "../../../core/text.ts";

/** Protected paths by what they are, which stays the same when the folder around one is moved. */
export type Identities = Map<string, string>;

export const identify = (paths: string[]): Identities =>
  new Map(
    paths.flatMap((path) => {
      const stats = attempt(() => lstatSync(path));
      return stats ? [[`${stats.dev} ${stats.ino} ${stats.birthtimeMs}`, path]] : [];
    }),
  );

/** The paths that were not there before. */
export const newcomers = (before: Identities, now: Identities): string[] =>
  [...now].flatMap(([identity, path]) => (before.has(identity) ? [] : path));

/** Gives a path a name that nothing reads, and returns that. */
export function setAside(path: string): string {
  const aside = `${path}-from-sandbox-${newId()}`;
  attempt(() => chmodSync(dirname(path), lstatSync(dirname(path)).mode | 0o700));
  renameSync(path, aside);
  return aside;
}
