/** Which versions of files the model has seen. The log is the record, so this holds across turns and processes. */
import type { Entry, SeenFile } from "../core/entries.ts";
import { turnsSinceFreshStart } from "../store/log-turns.ts";
import type { Recorder } from "./recorder.ts";
import type { Setup } from "./types.ts";

/** How far back the log is read. What the model saw before that left its context long ago, so it cannot be stale. */
const REMEMBERED_BYTES = 16 * 1024 * 1024;

const seenIn = (entries: readonly Entry[], path: string): SeenFile[] =>
  entries
    .flatMap((entry) => (entry.kind === "user" || entry.kind === "tool_result" ? (entry.seen ?? []) : []))
    .filter((file) => file.path === path)
    .reverse();

/** Yields what the model has seen of a file, newest first. */
export function* seenOf({ files, options }: Setup, recorder: Recorder, path: string): Generator<SeenFile> {
  yield* seenIn(recorder.entries(), path);
  if (options.history === false) return;
  for (const { id, entries, excluded } of turnsSinceFreshStart(files.log, { maxBytes: REMEMBERED_BYTES }))
    if (id !== recorder.turnId && !excluded) yield* seenIn(entries, path);
}
