/** /back and Esc Esc: say an earlier message differently, in a fork that ends just before it. */

import { forkSession } from "../../commands/sessions.ts";
import { asWritten } from "../../core/as-written.ts";
import { ofKind } from "../../core/entries.ts";
import { oneLine } from "../../core/text.ts";
import { turnsSinceFreshStart } from "../../store/log-turns.ts";
import { sessionFiles } from "../../store/paths.ts";
import type { Caller } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { pick } from "../dialogs/dialogs.ts";
import type { MenuItem } from "../state/state.ts";
import { giveBack } from "../tasks/work.ts";
import { printNotice } from "../transcript/print.ts";
import { age, enterSession, firstFittingName, isUnusedSession } from "./switching.ts";

const SEARCHED_LOG_BYTES = 32 * 1024 * 1024;

interface Message extends MenuItem {
  turn: string;
  text: string;
}

/** What the person wrote in the open conversation, newest first. */
function ownMessages(log: string): Message[] {
  const messages: Message[] = [];
  for (const { id, entries, excluded } of turnsSinceFreshStart(log, { maxBytes: SEARCHED_LOG_BYTES })) {
    const [user] = ofKind(entries, "user");
    if (!user || user.origin || excluded === "undo") continue;
    const text = asWritten(user);
    messages.push({ label: oneLine(text, 500), hint: age(user.time), turn: id, text });
  }
  return messages;
}

/** Asks for a message, moves the chat into a fork without it, and puts it in the draft. */
export async function goBack(chat: Chat, caller: Caller): Promise<void> {
  const original = chat.state.status.session;
  const items = ownMessages(sessionFiles(caller.runtime.paths, original).log);
  if (!items.length)
    return printNotice(chat, "There is no message to go back to. /resume finds earlier conversations.");
  const chosen = await pick(
    chat,
    { title: "Go back to which message?", items, keepsHints: true },
    0,
    caller.front.signal,
  );
  if (!chosen) return;
  const stem = original.replace(/-v\d+$/, "");
  const fork = firstFittingName(stem, (name) => name !== stem && isUnusedSession(chat, name));
  await forkSession(caller, fork, { before: chosen.turn });
  await enterSession(chat, fork);
  giveBack(chat, chosen.text);
  printNotice(
    chat,
    `Went back to before that message, in the new session "${fork}". Files are not changed: later edits are still there. The original is kept, and /session ${original} returns to it.`,
  );
}
