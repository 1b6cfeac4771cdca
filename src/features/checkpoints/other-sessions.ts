/** A snapshot cannot tell who changed a file, but the edits, undos and redos of other sessions are in their logs. */
import { statSync } from "node:fs";
import { type FileChangeEntry, ofKind } from "../../core/entries.ts";
import { entriesBackward } from "../../store/log-reader.ts";
import { turnsBackward } from "../../store/log-turns.ts";
import { type Paths, sessionFiles, sessionNames } from "../../store/paths.ts";

/** These entries are logged in the order of their times, so reading ends at the first that is too old. */
const TIMED_LINE = /"kind" ?: ?"(?:file_change|user|exclude|redo)"/g;
/** An edit is logged, and the log is synced, before the file is replaced. */
const LONGEST_EDIT_MS = 5000;

const versionOf = (path: string, hash: string | null): string => `${hash ?? ""} ${path}`;

/** The changes that no other session has made since a time, with write_file, edit_file, an undo or a redo. */
export function withoutOthersEdits(
  changes: FileChangeEntry[],
  paths: Paths,
  ownLog: string,
  time: number,
): FileChangeEntry[] {
  const since = time - LONGEST_EDIT_MS;
  const edited = new Set<string>();
  // The versions that an undo or a redo has replaced, and those that it has put back.
  const [replaced, putBack] = [new Set<string>(), new Set<string>()];
  for (const name of changes.length ? sessionNames(paths) : []) {
    const { log } = sessionFiles(paths, name);
    if (log === ownLog || (statSync(log, { throwIfNoEntry: false })?.mtimeMs ?? 0) < since) continue;
    for (const { entry } of entriesBackward(log, TIMED_LINE)) {
      if (entry.kind === "exclude" || entry.kind === "redo") {
        // A marker is logged after its files are put back.
        if (!entry.time || Date.parse(entry.time) < time) continue;
        const [ofBefore, ofAfter] = entry.kind === "redo" ? [replaced, putBack] : [putBack, replaced];
        for (const { path, before, after } of changesIn(log, entry.turn)) {
          ofBefore.add(versionOf(path, before));
          ofAfter.add(versionOf(path, after));
        }
      } else if (entry.kind === "file_change" || entry.kind === "user") {
        if (!entry.time || Date.parse(entry.time) < since) break;
        if (entry.kind === "file_change" && !entry.store) edited.add(versionOf(entry.path, entry.after));
      }
    }
  }
  const isOthers = ({ path, before, after }: FileChangeEntry): boolean =>
    edited.has(versionOf(path, after)) ||
    (replaced.has(versionOf(path, before)) && putBack.has(versionOf(path, after)));
  return changes.filter((change) => !isOthers(change));
}

function changesIn(log: string, turn: string): FileChangeEntry[] {
  for (const { id, entries } of turnsBackward(log)) if (id === turn) return ofKind(entries, "file_change");
  return [];
}
