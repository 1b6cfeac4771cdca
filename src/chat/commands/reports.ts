/** The slash commands that take words: each reads them, and calls what its CLI twin calls. */

import { AgentError } from "../../core/errors.ts";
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

/** /agents. */
export async function agentsReport(caller: Caller, argument: string): Promise<Report> {
  const app = await import("../../features/sub-agents/command.ts");
  const [, verb = "", all = "", first = "", rest = ""] = /^(\S*)\s*((\S*)\s*(.*))$/s.exec(argument) ?? [];
  const pairs = rest.split(/\s+(?=\w+=)/).filter(Boolean);
  if (verb === "" || verb === "list") return app.showAgents(caller);
  if (verb === "spawn")
    return app.spawnAgent(
      caller,
      /\.ya?ml$/i.test(first) ? { file: first } : app.spawnRequest(undefined, first, pairs),
    );
  if (verb === "send") return { data: null, text: (await app.sendToAgent(caller, first, rest)).text };
  if (verb === "broadcast") return app.broadcast(caller, all);
  if (verb === "remove") return app.dismissAgent(caller, first);
  throw new AgentError(
    "usage",
    "Use /agents, or add: spawn TEMPLATE NAME=VALUE, spawn FILE.yaml, send ID TEXT, broadcast TEXT or remove ID.",
  );
}

/** /jobs. */
export async function jobsReport(caller: Caller, argument: string): Promise<Report> {
  const app = await import("../../features/schedule/jobs-command.ts");
  const [, verb = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const [timing = "", option = "in", quoted, bare] =
    /(?:^|\s)--(in|at)[ =](?:["'](.*?)["']|(\S+(?: \d\d?:\d\d\S*)?(?: \d*[ap]m\b)?))/.exec(rest) ?? [];
  if (verb === "" || verb === "list") return app.showJobs(caller);
  if (verb === "add") return app.addJob(caller, rest.replace(timing, "").trim(), { [option]: quoted ?? bare });
  if (verb === "cancel") return app.cancelJob(caller, rest);
  throw new AgentError("usage", "Use /jobs, /jobs add PROMPT [--in 20m | --at TIME], or /jobs cancel ID.");
}
