/** `export`: the current conversation as Markdown. It takes no lock, and its memory does not grow with the log. */
import { createWriteStream, openSync, rmSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { findSecrets } from "../../config/secrets.ts";
import type { Entry } from "../../core/entries.ts";
import { AgentError, codeOf, messageOf } from "../../core/errors.ts";
import { localTime } from "../../core/format.ts";
import { PRIVATE_FILE } from "../../store/files.ts";
import { entriesForward } from "../../store/log-forward.ts";
import { logSize } from "../../store/log-reader.ts";
import { excludedTurns, markersBackward, turnId } from "../../store/log-turns.ts";
import { absolutePath } from "../../store/paths.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { literal } from "./markdown.ts";
import { blocksOf } from "./transcript.ts";

const PIECE_CHARACTERS = 32 * 1024;

/** The entries since the last fresh start, without the turns that were undone and the heartbeats that were quiet. */
function* currentEntries(log: string): Generator<Entry> {
  const to = logSize(log);
  let from = 0;
  for (const { entry, offset } of markersBackward(log, to)) {
    if (entry.kind !== "new") continue;
    from = offset;
    break;
  }
  const excluded = excludedTurns(log, { from, to });
  let isShown = false;
  for (const { entry, offset } of entriesForward(log, from, to)) {
    if (entry.kind === "user") isShown = !/undo|quiet/.test(excluded.get(turnId(entry, offset)) ?? "");
    if (isShown) yield entry;
  }
}

async function* markdownOf(caller: Caller): AsyncGenerator<string> {
  const { name, config, files } = await sessionOf(caller);
  let piece = `# Conversation in ${literal(name)}\n`;
  let isEmpty = true;
  for await (const block of blocksOf(currentEntries(files.log), findSecrets(config, caller.runtime.env))) {
    [piece, isEmpty] = [`${piece}\n${block}\n`, false];
    if (piece.length < PIECE_CHARACTERS) continue;
    yield piece;
    piece = "";
    // Writes to a file are synchronous, so without this pause Ctrl-C would not be noticed.
    await new Promise(setImmediate);
    caller.front.signal.throwIfAborted();
  }
  yield isEmpty ? `${piece}\nThere are no turns yet.\n` : piece;
}

/** Writes the conversation to a stream, and leaves it open. If a write fails it stops, and the caller reports why. */
export async function exportTo(caller: Caller, output: NodeJS.WritableStream): Promise<void> {
  for await (const piece of markdownOf(caller)) if (await new Promise((done) => output.write(piece, done))) return;
}

/** Writes the conversation to a new file, by default one in the working folder that is named for the time. */
export async function exportToFile(caller: Caller, name?: string): Promise<Report<{ path: string }>> {
  const { folder, paths } = caller.runtime;
  const now = new Date();
  const stamp = `${localTime(now.getTime()).replace(" ", "-").replace(":", "")}${now.toISOString().slice(17, 19)}`;
  const path = absolutePath(name || `conversation-${stamp}.md`, folder, paths.home);
  let fd: number | undefined;
  try {
    fd = openSync(path, "wx", PRIVATE_FILE);
    await pipeline(markdownOf(caller), createWriteStream(path, { fd }));
  } catch (error) {
    if (fd !== undefined) rmSync(path, { force: true });
    if (!/^E[A-Z]+$/.test(codeOf(error))) throw error;
    const cause = codeOf(error) === "EEXIST" ? `${path} exists already` : `Cannot write ${path}: ${messageOf(error)}`;
    throw new AgentError("usage", `${cause}. Name another file.`);
  }
  return { data: { path }, text: `Wrote the conversation to ${path}.` };
}
