/**
 * The `agents` commands.
 * Here a person or a program takes the parent's place, with the tools and rules that a turn in this session would have.
 */

import type { Spent } from "../../core/entries.ts";
import { AgentError } from "../../core/errors.ts";
import type { TurnResult } from "../../core/events.ts";
import { columns } from "../../core/format.ts";
import { newId, oneLine } from "../../core/text.ts";
import { nothingSpent, openBudget } from "../../turn/budget.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { childEnvironment } from "../../turn/held-locks.ts";
import { withResultEvent } from "../../turn/lifecycle.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { setUp } from "../../turn/setup.ts";
import { gatherToolkit } from "../../turn/toolkit.ts";
import type { Setup } from "../../turn/types.ts";
import { agentsConfig, type Owner } from "./gate.ts";
import { messageAgent, type Sender } from "./message.ts";
import { autoSpawn, listAgents, removeAgent, spawn, strippedNote } from "./spawn.ts";
import type { AgentInfo, Spawned, SpawnRequest } from "./types.ts";

/** The caller as the owner of the session's sub-agents. The session's own log is neither locked, read nor written. */
async function asOwner({ runtime, options, front }: Caller): Promise<Owner & { grants: string[] }> {
  const setup = await setUp(runtime, options, front);
  agentsConfig(setup.config);
  const { tools, policy } = await gatherToolkit(setup);
  const owner = { setup, toolNames: tools.map(({ name }) => name), grants: policy.grants };
  await autoSpawn(owner);
  return owner;
}

/** The caller as the sender of a message. All the sub-agents that get it share one budget. */
async function asSender(caller: Caller, spent: Spent): Promise<Sender> {
  const { setup, toolNames, grants } = await asOwner(caller);
  return {
    setup,
    id: newId(),
    parent: { toolNames, grants, env: childEnvironment(setup), budget: openBudget(setup, spent) },
  };
}

/** The session, with its auto_spawn agents. Only creating those needs a model. */
async function withAutoSpawned(caller: Caller): Promise<Pick<Setup, "files" | "config">> {
  const session = await sessionOf(caller);
  return agentsConfig(session.config).auto_spawn.length ? (await asOwner(caller)).setup : session;
}

/** This session's sub-agents, oldest first. */
export async function showAgents(caller: Caller): Promise<Report<AgentInfo[]>> {
  const data = listAgents(await withAutoSpawned(caller));
  const rows = data.map(({ id, name, description, tools }) => [
    id,
    oneLine(description || name, 50),
    tools.join(", ") || "no tools",
  ]);
  return { data, text: columns(rows) || "This session has no sub-agents." };
}

/** Its text is the id alone, for scripts. */
export async function spawnAgent(caller: Caller, request: SpawnRequest): Promise<Report<Spawned>> {
  const owner = await asOwner(caller);
  const data = await spawn(owner, request);
  if (data.stripped.length) owner.setup.notify("warning", strippedNote(data));
  return { data, text: data.id };
}

/** Removes a sub-agent, and keeps its log. */
export async function dismissAgent(caller: Caller, id: string): Promise<Report> {
  await removeAgent(await withAutoSpawned(caller), id);
  return { data: { id }, text: `Removed ${id}. Its log is kept.` };
}

/** One message, which ends in a result as a turn does. */
export function sendToAgent(caller: Caller, id: string, text: string): Promise<TurnResult> {
  const spent = nothingSpent();
  return withResultEvent(caller.front, spent, async () => messageAgent(await asSender(caller, spent), id, text));
}

/** The same message to every sub-agent at once: one result or error each. */
export async function broadcast(caller: Caller, text: string): Promise<Report<({ id: string } & TurnResult)[]>> {
  const sender = await asSender(caller, nothingSpent());
  const data = await Promise.all(
    listAgents(sender.setup).map(async ({ id }) => ({ id, ...(await messageAgent(sender, id, text)) })),
  );
  caller.front.signal.throwIfAborted();
  const shown = data.map(
    ({ id, text: answer, error }) =>
      `── ${id}\n${[answer, error && `Error: ${error.message}`].filter(Boolean).join("\n")}`,
  );
  return {
    data,
    text: shown.join("\n\n") || "This session has no sub-agents.",
    isFault: data.some(({ error }) => error),
  };
}

/** The request that `--template`, `--var K=V` and a file's name make. */
export function spawnRequest(
  file: string | undefined,
  template: string | undefined,
  pairs: string[] = [],
): SpawnRequest {
  const variables = pairs.map((pair) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw new AgentError("usage", `"${pair}" is not a variable. Write it as NAME=VALUE.`);
    return [name, value];
  });
  return { file, template, variables: Object.fromEntries(variables) };
}
