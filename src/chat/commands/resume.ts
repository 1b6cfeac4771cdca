/** /resume: find an earlier conversation, and go on with it. */

import { type Conversation, listConversations } from "../../commands/conversations.ts";
import { forkSession } from "../../commands/sessions.ts";
import { fingerprint } from "../../core/text.ts";
import { openPause, turnsSinceFreshStart } from "../../store/log-turns.ts";
import { sessionFiles } from "../../store/paths.ts";
import { projectOf } from "../../store/project.ts";
import { realPath } from "../../store/real-path.ts";
import type { Caller } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { type List, pick } from "../dialogs/dialogs.ts";
import type { MenuItem } from "../state/state.ts";
import { queuePause } from "../tasks/work.ts";
import { printNotice, shortPath } from "../transcript/print.ts";
import { age, enterSession, firstFittingName, isUnusedSession } from "./switching.ts";

const NAME_WORDS = 4;
const NAME_CHARACTERS = 24;

/** A fork copies the closed conversations of its session. This is equal for a conversation and all its copies. */
const identity = ({ title, lastTurn, updated }: Conversation): string => `${lastTurn} ${updated} ${title}`;

/** The last two names of a longer path, which tell projects apart better than its start does. */
const pathEnd = (path: string): string => path.replace(/^.{2,}(?=(\/[^/]+){2}$)/, "…");

async function listOf(chat: Chat, caller: Caller, allProjects: boolean): Promise<List<Conversation & MenuItem>> {
  const seen = new Set<string>();
  const isFirstCopy = (row: Conversation): boolean => !seen.has(identity(row)) && Boolean(seen.add(identity(row)));
  const rows = (await listConversations(caller, { allProjects })).filter((row) => row.isOpen || isFirstCopy(row));
  const items = rows.map((row) => {
    const folder = allProjects && row.folder && pathEnd(shortPath(row.folder, caller.runtime.paths.home));
    const state = row.isOpen ? row.session === chat.state.status.session && "current" : "closed";
    return {
      ...row,
      label: row.title,
      hint: [age(row.updated), state, folder, row.session].filter(Boolean).join(" · "),
    };
  });
  const [scope, otherScope] = allProjects ? ["All projects", "this project"] : ["This project", "all projects"];
  return {
    title: `${items.length ? scope : "Nothing yet"} · Tab: ${otherScope}`,
    items,
    keepsHints: true,
    other: () => listOf(chat, caller, !allProjects),
  };
}

/** The session in which a closed conversation goes on: the fork made last time if it is still open there, or a new one. */
async function reopen(chat: Chat, caller: Caller, closed: Conversation): Promise<{ session: string; text: string }> {
  const words = closed.title.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ["resumed"];
  const readable = [...words.slice(0, NAME_WORDS).join("-")].slice(0, NAME_CHARACTERS).join("").replace(/-$/, "");
  function goesOnIn(name: string): boolean {
    for (const { id } of turnsSinceFreshStart(sessionFiles(caller.runtime.paths, name).log))
      if (id === closed.lastTurn) return true;
    return false;
  }
  const stem = `${readable}-${fingerprint(identity(closed)).slice(-4)}`;
  const session = firstFittingName(stem, (name) => isUnusedSession(chat, name) || goesOnIn(name));
  if (!isUnusedSession(chat, session))
    return { session, text: `That conversation was reopened before, and goes on here in the session "${session}".` };
  await forkSession({ ...caller, options: { ...caller.options, session: closed.session } }, session, {
    at: closed.lastTurn,
  });
  return {
    session,
    text: `That conversation was closed, so it is reopened as a copy, in the new session "${session}". "${closed.session}" is unchanged.`,
  };
}

/** Asks for a conversation, and moves the chat into it. */
export async function resume(chat: Chat, caller: Caller): Promise<void> {
  const { folder, paths } = caller.runtime;
  const chosen = await pick(chat, await listOf(chat, caller, false), 0, caller.front.signal);
  if (!chosen) return;
  const { session, text } = chosen.isOpen
    ? { session: chosen.session, text: `This chat is now in the session "${chosen.session}".` }
    : await reopen(chat, caller, chosen);
  if (session === chat.state.status.session) return printNotice(chat, "This chat is in that conversation already.");
  await enterSession(chat, session);
  printNotice(chat, text);
  if (chosen.folder && chosen.folder !== (projectOf(folder, realPath(paths.home)) ?? folder))
    printNotice(
      chat,
      `It comes from ${shortPath(chosen.folder, paths.home)}. The working folder stays ${shortPath(folder, paths.home)}.`,
      "warning",
    );
  if (openPause(sessionFiles(paths, session).log)) queuePause(chat);
}
