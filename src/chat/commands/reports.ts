/** The slash commands that take words: each reads them, and calls what its CLI twin calls. */

import { localTime } from "../../core/format.ts";
import { sessionNames } from "../../store/paths.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { pick } from "../dialogs/dialogs.ts";
import { changeOptions } from "./options.ts";

/** /config. */
export async function configReport(caller: Caller, argument: string, chat: Chat): Promise<Report> {
  const { editConfig, showConfig } = await import("../../commands/config.ts");
  return argument === "show" ? showConfig(caller) : chat.lendTerminal(() => editConfig(caller));
}

/** /memory. */
export async function memoryReport(caller: Caller, argument: string, chat: Chat): Promise<Report> {
  const { editMemory, showMemory } = await import("../../features/memory/command.ts");
  return argument === "edit" ? chat.lendTerminal(() => editMemory(caller)) : showMemory(caller);
}

/** /session: by name, from a list, or into a fork. */
export async function switchSession(caller: Caller, argument: string, chat: Chat): Promise<Report> {
  const { forkSession, listSessions } = await import("../../commands/sessions.ts");
  const fork = /^fork\s+(.+)/.exec(argument)?.[1];
  if (fork) await forkSession(caller, fork);
  let session = fork ?? argument;
  if (!session) {
    const listing = await listSessions(caller);
    const items = listing.data.map(({ name, updated }) => ({ label: name, hint: localTime(updated) }));
    const chosen = items.length ? await pick(chat, { title: "Session", items }, 0, caller.front.signal) : undefined;
    if (!chosen) return listing;
    session = chosen.label;
  }
  const isNew = !fork && !sessionNames(caller.runtime.paths).includes(session);
  await changeOptions(chat, { session });
  const text = isNew
    ? `This chat is now in a new session, "${session}". /resume finds earlier ones.`
    : `This chat is now in the session "${session}".`;
  return { data: { session }, text };
}
