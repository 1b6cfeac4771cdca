/** A snapshot cannot tell who changed a file, but the edits of other sessions are in their logs. */
import { statSync } from "node:fs";
import type { FileChangeEntry } from "../../core/entries.ts";
import { entriesBackward } from "../../store/log-reader.ts";
import { type Paths, sessionFiles, sessionNames } from "../../store/paths.ts";

/** These entries are logged in the order of their times, so reading ends at the first that is too old. */
const TIMED_LINE = /"kind" ?: ?"(?:file_change|user)"/g;
/** An edit is logged, and the log is synced, before the file is replaced. */
const LONGEST_EDIT_MS = 5000;

/** The changes that no other session has made with write_file or edit_file since a time. */
export function withoutOthersEdits(
  changes: FileChangeEntry[],
  paths: Paths,
  ownLog: string,
  time: number,
): FileChangeEntry[] {
  const since = time - LONGEST_EDIT_MS;
  const edits = new Set<string>();
  for (const name of changes.length ? sessionNames(paths) : []) {
    const { log } = sessionFiles(paths, name);
    if (log === ownLog || (statSync(log, { throwIfNoEntry: false })?.mtimeMs ?? 0) < since) continue;
    for (const { entry } of entriesBackward(log, TIMED_LINE)) {
      if (entry.kind !== "file_change" && entry.kind !== "user") continue;
      if (!entry.time || Date.parse(entry.time) < since) break;
      if (entry.kind === "file_change" && !entry.store) edits.add(`${entry.after} ${entry.path}`);
    }
  }
  return changes.filter(({ after, path }) => !edits.has(`${after} ${path}`));
}
