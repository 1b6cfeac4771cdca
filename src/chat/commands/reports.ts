/** The slash commands that take words: each reads them, and calls what its CLI twin calls. */

import { localTime } from "../../core/format.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { pick } from "../dialogs/dialogs.ts";
import { change } from "./options.ts";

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
  const listing = await listSessions(caller);
  const fork = /^fork\s+(.+)/.exec(argument)?.[1];
  if (fork) await forkSession(caller, fork);
  const items = listing.data.map(({ name, updated }) => ({ label: name, hint: localTime(updated) }));
  const session =
    fork ??
    (argument ||
      (items.length ? (await pick(chat, { title: "Session", items }, 0, caller.front.signal))?.label : undefined));
  if (!session) return listing;
  await change(chat, { session });
  const isNew = !fork && !listing.data.some(({ name }) => name === session);
  const text = isNew
    ? `This chat is now in a new session, "${session}". /resume finds earlier ones.`
    : `This chat is now in the session "${session}".`;
  return { data: { session }, text };
}
