/** Shows the log: its last few turns when the chat opens, and from then on what other processes append. */

import { type Entry, ofKind } from "../../core/entries.ts";
import { attempt } from "../../core/errors.ts";
import { localTime } from "../../core/format.ts";
import { replayer } from "../../core/replay.ts";
import { entriesSince, logSize } from "../../store/log-reader.ts";
import { type ReadTurn, turnsSinceFreshStart } from "../../store/log-turns.ts";
import type { SessionFiles } from "../../store/paths.ts";
import { watchOneFile } from "../../store/watch.ts";
import type { Chat } from "../chat.ts";
import { loadLanguages } from "../markdown/code.ts";
import type { Follower } from "../state/state.ts";
import { printRun } from "./print.ts";
import { turnView, type ViewOptions } from "./turn-view.ts";

const OPENING_TURNS = 3;
const OPENING_BYTES = 512 * 1024;
const OPENING_ENTRIES = 24;
const OPENING_CHARACTERS = 6000;
const CATCH_UP_BYTES = 4 * 1024 * 1024;

/** A function that prints entries one after another. */
function entryPrinter(chat: Chat, sourceOf: ViewOptions["sourceOf"]): (entry: Entry) => void {
  const eventsOf = replayer();
  const draw = turnView(chat, { sourceOf });
  return (entry) => {
    // The row for reasoning says how long it took, which the log does not know.
    if (entry.kind !== "reasoning") eventsOf(entry).forEach(draw);
  };
}

/** A turn cut down to what is quick to show: the person's words, and the end of what followed. */
function abridged([question, ...rest]: Entry[]): Entry[] {
  const shorten = (entry: Entry): Entry =>
    entry.kind === "assistant" && entry.text.length > OPENING_CHARACTERS
      ? { ...entry, text: `${entry.text.slice(0, OPENING_CHARACTERS)}…\n\n(agent history shows the rest)` }
      : entry;
  return [
    ...(question ? [question] : []),
    ...ofKind(rest.slice(0, -OPENING_ENTRIES), "steer"),
    ...rest.slice(-OPENING_ENTRIES).map(shorten),
  ];
}

async function showLastTurns(chat: Chat, log: string): Promise<void> {
  const turns: ReadTurn[] = [];
  for (const turn of turnsSinceFreshStart(log, { maxBytes: OPENING_BYTES }))
    if (!turn.excluded && turns.unshift(turn) === OPENING_TURNS) break;
  const entries = turns.flatMap((turn) => abridged(turn.entries));
  if (ofKind(entries, "assistant").some(({ text }) => /```\w/.test(text))) await loadLanguages();
  const print = entryPrinter(chat, ({ origin, time }) => origin && `${origin}, ${localTime(time)}`);
  for (const entry of entries) if (entry.kind !== "pause" && entry.kind !== "exclude") print(entry);
  printRun(chat);
  chat.act.keepAnswer(
    ofKind(
      turns.flatMap((turn) => turn.entries),
      "assistant",
    ).findLast(({ phase }) => phase !== "commentary")?.text,
  );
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
    if (isOurs) return;
    entries.forEach(print);
    // The turn of another process has no live area, so its reads and searches are printed at once.
    if (entries.some(({ kind }) => kind === "tool_result")) printRun(chat);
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
