/** Shows an editor a turn from the log. */
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { createPatch } from "diff";
import { type Entry, type FileChangeEntry, ofKind } from "../core/entries.ts";
import { replayer } from "../core/replay.ts";
import { redact } from "../core/secrets.ts";
import { decode } from "../core/text.ts";
import type { Blobs } from "../store/blobs.ts";
import { isEdit } from "./calls.ts";
import { newUpdates } from "./updates.ts";

interface Replay {
  /** For a turn that does not name its own working folder. */
  folder: string;
  blobs: Blobs;
  secrets: string[];
  send(update: SessionUpdate): void;
}

const DIFF_TIMEOUT_MS = 200;

/** The diff of an edit, from the contents that are kept for undo. Unlike the log, those are not masked. */
function diffOf({ before, after }: FileChangeEntry, { blobs, secrets }: Replay): string | undefined {
  const [old, changed] = [before === null ? Buffer.alloc(0) : blobs.get(before), blobs.get(after)];
  if (!old || !changed) return undefined;
  const masked = (bytes: Buffer): string => redact(decode(bytes), secrets);
  return createPatch("", masked(old), masked(changed), "", "", { context: 2, timeout: DIFF_TIMEOUT_MS });
}

/** A running turn without the calls that have no result yet. Results are logged in the order of the calls. */
export function withoutOpenCalls(entries: Entry[]): Entry[] {
  const open = new Set<Entry>(ofKind(entries, "tool_call").slice(ofKind(entries, "tool_result").length));
  return entries.filter((entry) => !open.has(entry));
}

export function replayTurn(entries: Entry[], replay: Replay): void {
  const updates = newUpdates({ folder: ofKind(entries, "user")[0]?.folder ?? replay.folder, send: replay.send });
  const eventsOf = replayer();
  // Edits run one at a time, and each logs its change just before its result.
  let change: FileChangeEntry | undefined;
  for (const entry of entries) {
    if (entry.kind === "file_change") change = entry;
    const isAnsweredPause = entry.kind === "pause" && entry !== entries.at(-1);
    for (const event of isAnsweredPause ? [] : eventsOf(entry)) {
      const isGoodEdit = event.type === "tool_result" && event.status === "ok" && isEdit(event.name);
      updates.show(isGoodEdit && change ? { ...event, diff: diffOf(change, replay) } : event);
    }
    if (entry.kind === "tool_result") change = undefined;
  }
  updates.end();
}
