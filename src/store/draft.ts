/** A person's file is written as a draft beside it. The name follows from the log, so a killed write can be cleared away. */
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../core/errors.ts";
import { fingerprint } from "../core/text.ts";

/** Where content with this hash waits until it replaces the file. */
export const draftOf = (path: string, hash: string): string =>
  join(dirname(path), `.${fingerprint(`${hash} ${path}`)}.tmp`);

export function removeDraft(path: string, hash: string): void {
  attempt(() => rmSync(draftOf(path, hash), { force: true }));
}
