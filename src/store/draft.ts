/**
 * New content for a person's file is first written to a draft beside it. The draft's name can be worked out from the
 * log, so the next turn can remove one that a killed process has left.
 */
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../core/errors.ts";
import { fingerprint } from "../core/text.ts";

/** Where content with this hash waits until it replaces the file. */
export const draftOf = (path: string, hash: string): string =>
  join(dirname(path), `.${fingerprint(`${hash} ${path}`)}.tmp`);

/** True for a path that is named like a draft. */
export const isDraft = (path: string): boolean => /\/\.[0-9a-z]{9}\.tmp$/.test(path);

export function removeDraft(path: string, hash: string): void {
  attempt(() => rmSync(draftOf(path, hash), { force: true }));
}
