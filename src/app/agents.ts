/**
 * The `agents` commands.
 * A person or a program stands in for the parent, with all that a turn in this session would have.
 */

import { reported } from "../agent/frame.ts";
import { openTurn } from "../agent/open.ts";
import { nothingSpent, setUp } from "../agent/setup.ts";
import type { Turn } from "../agent/state.ts";
import type { AgentInfo, Spawned, SpawnRequest } from "../core/agents.ts";
import { AgentError } from "../core/errors.ts";
import type { TurnResult } from "../core/events.ts";
import { columns } from "../core/format.ts";
import { oneLine } from "../core/text.ts";
import { agentsConfig } from "../spawner/gate.ts";
import { sendMessage } from "../spawner/send.ts";
import { autoSpawn, listAgents, removeAgent, spawn, strippedNote } from "../spawner/spawn.ts";
import { NO_LOG } from "../store/log.ts";
import type { Caller, Report } from "./report.ts";
import { sessionOf } from "./session-lock.ts";

/** The session's own log is neither locked nor written. */
async function asParent({ runtime, options, front }: Caller, spent = nothingSpent()): Promise<Turn> {
  const setup = await setUp(runtime, options, front, spent);
  agentsConfig(setup.config);
  const parent = await openTurn(setup, NO_LOG);
  await autoSpawn(parent);
  return parent;
}

/** The session, with its auto_spawn agents. Only creating those needs a model. */
async function withAutoSpawned(caller: Caller): Promise<Pick<Turn, "files" | "config">> {
  const session = await sessionOf(caller);
  return agentsConfig(session.config).auto_spawn.length ? asParent(caller) : session;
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
  const parent = await asParent(caller);
  const data = await spawn(parent, request);
  if (data.stripped.length) parent.notify("warning", strippedNote(data));
  return { data, text: data.id };
}

/** Removes a sub-agent, and keeps its log. */
export async function dismissAgent(caller: Caller, id: string): Promise<Report> {
  await removeAgent(await withAutoSpawned(caller), id);
  return { data: { id }, text: `Removed ${id}. Its log is kept.` };
}

/** One message, reported as a turn is. */
export function sendToAgent(caller: Caller, id: string, text: string): Promise<TurnResult> {
  const spent = nothingSpent();
  return reported(caller.front, spent, async () => sendMessage(await asParent(caller, spent), id, text));
}

/** The same message to every sub-agent at once: one result or error each. */
export async function broadcast(caller: Caller, text: string): Promise<Report<({ id: string } & TurnResult)[]>> {
  const parent = await asParent(caller);
  const data = await Promise.all(
    listAgents(parent).map(async ({ id }) => ({ id, ...(await sendMessage(parent, id, text)) })),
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
