/**
 * A sandbox cannot guard a .git or an .agents that does not exist yet. A command could make one, and so have git or the
 * agent run something outside. One that appears while the agent waits for a command is therefore renamed. One that
 * appears at another time may be the person's own, so it is only reported.
 */
import { chmodSync, lstatSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import asideNote from "../../../../prompts/notes/sandbox-set-aside.md?raw";
import { attempt } from "../../../core/errors.ts";
import { fill, newId } from "../../../core/text.ts";
import type { Setup } from "../../../turn/types.ts";

/** Protected paths, by an identity that stays the same when the folder around one is moved. */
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

export function reportNewcomer(path: string, { notify }: Setup): void {
  notify(
    "warning",
    `${path} is new. If you did not make or approve it, a command in the sandbox did: look into it before git or an agent uses it.`,
  );
}

/** Gives a path a name that nothing reads, and tells the person. Returns the note for the model. */
export function setAside(path: string, { notify }: Setup): string {
  const aside = `${path}-from-sandbox-${newId()}`;
  // The command may have made the folder above read-only.
  attempt(() => chmodSync(dirname(path), lstatSync(dirname(path)).mode | 0o700));
  renameSync(path, aside);
  notify("warning", `A command in the sandbox made ${path}. It is now ${aside}, so that nothing runs from it.`);
  return fill(asideNote, { path, aside });
}
