/** `undo`, which appends a marker and puts files back. */

import { readFileSync, rmSync } from "node:fs";
import { type FileChangeEntry, ofKind } from "../../core/entries.ts";
import { attempt, messageOf } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { type Blobs, blobsIn, hashOf } from "../../store/blobs.ts";
import { replaceFile } from "../../store/files.ts";
import { logSize } from "../../store/log-reader.ts";
import { realPath } from "../../store/real-path.ts";
import { forgetSkipsBy } from "../../store/skip.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { repairSession, sessionOf, withSessionLock } from "../../turn/session-lock.ts";
import { findUndo } from "./find-undo.ts";

interface Restoration {
  path: string;
  /** Why the file was left alone, if it was. */
  fault?: string;
  text: string;
}

/** Takes the last turn out of the context, and puts back the files that its file tools changed. */
export async function undo(caller: Caller): Promise<Report> {
  const session = await sessionOf(caller);
  const nothing: Report = {
    data: null,
    text: "There is no turn to undo since the last fresh start.",
    isFault: true,
  };
  if (!logSize(session.files.log)) return nothing;
  return withSessionLock(caller, session, (log) => {
    repairSession(caller, session, log);
    const { turn, marker } = findUndo(session.files.log) ?? {};
    if (!turn || !marker) return nothing;
    const changes = ofKind(turn.entries, "file_change");
    const paths = [...new Set(changes.map(({ path }) => path))];
    const files = paths.flatMap((path) =>
      restore(
        changes.filter((change) => change.path === path),
        blobsIn(session.files.blobs),
      ),
    );
    log.append(marker);
    forgetSkipsBy(session.files.skip, turn.id);
    const question = oneLine(ofKind(turn.entries, "user")[0]?.text ?? "", 60);
    const lines = [
      `Undid "${question}".`,
      ...files.map(({ text }) => text),
      "What shell commands and other tools did is not undone.",
    ];
    return {
      data: { turn: turn.id, files: files.map(({ path, fault }) => ({ path, restored: !fault, fault })) },
      text: lines.join("\n"),
      changesContext: true,
    };
  });
}

/** Walks one file's changes back for as long as each left exactly what is there now. */
function restore(changes: FileChangeEntry[], blobs: Blobs): Restoration[] {
  const [{ path, before: original }] = changes as [FileChangeEntry];
  const leftAlone = (fault: string): Restoration[] => [{ path, fault, text: `Left ${path} alone: ${fault}.` }];
  const current = attempt(() => hashOf(readFileSync(path))) ?? null;
  if (current === original) return [];
  const reached = changes.reduceRight((state, { before, after }) => (state === after ? before : state), current);
  if (reached !== original || attempt(() => realPath(path)) !== path) return leftAlone("it has changed again since");
  const content = original ? blobs.get(original) : undefined;
  if (original && !content) return leftAlone("its old content is no longer stored");
  try {
    if (content) replaceFile(path, content);
    else rmSync(path);
    return [{ path, text: `${content ? "Restored" : "Removed"} ${path}` }];
  } catch (error) {
    return leftAlone(messageOf(error));
  }
}
