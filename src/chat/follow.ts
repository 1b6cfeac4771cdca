/** Shows the log: its last few turns when the chat opens, and from then on what other processes append. */

import { type Entry, ofKind, type ToolCallEntry, type UserEntry } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import { localTime } from "../core/format.ts";
import { entriesSince, logSize, type ReadTurn, turnsSinceFreshStart } from "../store/log-reader.ts";
import type { SessionFiles } from "../store/paths.ts";
import { watchOneFile } from "../store/watch.ts";
import { loadLanguages } from "./markdown/code.ts";
import type { Chat, Follower } from "./state.ts";
import { messageRows, printBlock, printCall, printNotice, printPrompt } from "./transcript.ts";

const OPENING_TURNS = 3;
const OPENING_BYTES = 512 * 1024;
const OPENING_ENTRIES = 24;
const OPENING_CHARACTERS = 6000;
const CATCH_UP_BYTES = 4 * 1024 * 1024;

/** A function that prints entries one after another. */
function entryPrinter(chat: Chat, sourceOf: (entry: UserEntry) => string | undefined): (entry: Entry) => void {
  const open: ToolCallEntry[] = [];
  let isBeat = false;
  return (entry) => {
    // Most beats are silent. One that is not comes through the inbox.
    if (entry.kind === "user") isBeat = entry.origin === "heartbeat";
    if (isBeat && entry.kind !== "new" && entry.kind !== "exclude") return;
    if (entry.kind === "user")
      printPrompt(chat, entry.origin ? entry.text.replace(/^\[Automatic .*\]\n\n/, "") : entry.text, sourceOf(entry));
    if (entry.kind === "assistant") printBlock(chat, messageRows(chat, entry.text, entry.phase ?? "final_answer"));
    if (entry.kind === "assistant" && entry.phase !== "commentary") chat.lastAnswer = entry.text;
    if (entry.kind === "tool_call") open.push(entry);
    if (entry.kind === "usage" && entry.bytes) chat.status.tokens = entry.input + entry.output;
    if (entry.kind === "new") chat.status.tokens = 0;
    if (entry.kind === "new") printNotice(chat, "A fresh context was started.");
    if (entry.kind === "exclude" && entry.reason === "undo") printNotice(chat, "A turn was undone.");
    if (entry.kind === "pause") printNotice(chat, "That turn waits for approval. /pending answers it.", "warning");
    if (entry.kind !== "tool_result") return;
    const index = open.findIndex(({ id }) => id === entry.id);
    const [call] = index < 0 ? [] : open.splice(index, 1);
    if (call) printCall(chat, call, { status: entry.status ?? "ok", output: entry.output });
    chat.lastOutput = { text: entry.output };
  };
}

/** A turn cut down to what is quick to show: its question, and the end of what followed. */
function abridged([question, ...rest]: Entry[]): Entry[] {
  const shorten = (entry: Entry): Entry =>
    entry.kind === "assistant" && entry.text.length > OPENING_CHARACTERS
      ? { ...entry, text: `${entry.text.slice(0, OPENING_CHARACTERS)}…\n\n(agent history shows the rest)` }
      : entry;
  return [...(question ? [question] : []), ...rest.slice(-OPENING_ENTRIES).map(shorten)];
}

async function showLastTurns(chat: Chat, log: string): Promise<void> {
  const turns: ReadTurn[] = [];
  for (const turn of turnsSinceFreshStart(log, { maxBytes: OPENING_BYTES }))
    if (!turn.excluded && turns.unshift(turn) === OPENING_TURNS) break;
  const entries = turns.flatMap((turn) => abridged(turn.entries));
  if (ofKind(entries, "assistant").some(({ text }) => /```\w/.test(text))) await loadLanguages();
  const print = entryPrinter(chat, ({ origin, time }) => origin && `${origin}, ${localTime(time)}`);
  for (const entry of entries) if (entry.kind !== "pause" && entry.kind !== "exclude") print(entry);
  chat.lastAnswer = ofKind(
    turns.flatMap((turn) => turn.entries),
    "assistant",
  ).findLast(({ phase }) => phase !== "commentary")?.text;
}

/** Shows the end of a session and follows it. It holds no lock and uses no CPU while nothing is written. */
export async function follow(chat: Chat, files: SessionFiles): Promise<Follower> {
  let seen = logSize(files.log);
  await showLastTurns(chat, files.log);
  const print = entryPrinter(chat, ({ origin }) => (origin ? `from a ${origin}` : "from another process"));
  let isOurs = false;

  function catchUp(): void {
    // A log that has shrunk is a new one.
    const { entries, end } = entriesSince(files.log, logSize(files.log) < seen ? 0 : seen, CATCH_UP_BYTES);
    seen = end;
    if (!isOurs) entries.forEach(print);
  }

  const stop = watchOneFile(files.log, () =>
    loadLanguages()
      .then(catchUp)
      .catch(() => {}),
  );
  return {
    onLock(isHeld) {
      attempt(catchUp);
      isOurs = isHeld;
    },
    close: stop,
  };
}
