/** The checks that every sub-agent passes, when it is spawned and again each time it gets a message. */

import { type AgentSpec, agentSpec } from "../../config/agent-spec.ts";
import { findEndpoint, modelId } from "../../config/endpoint.ts";
import type { AgentsConfig, Config } from "../../config/schema.ts";
import { validate } from "../../config/validate.ts";
import { AgentError } from "../../core/errors.ts";
import { matchesWildcard } from "../../core/rule.ts";
import { suggest } from "../../core/spelling.ts";
import { checkName } from "../../store/paths.ts";
import type { Setup } from "../../turn/types.ts";
import type { AgentStore, StoredAgent } from "./storage.ts";

/** A sub-agent cannot start other agents, nor later turns. */
const NEVER_GIVEN = ["spawn_agent", "send_agent_message", "list_agents", "remove_agent", "schedule_followup"];

/** Whoever creates a sub-agent or sends it a message: a turn, a person or a program. */
export interface Owner {
  setup: Setup;
  /** The tools that the owner has, and so the most that a sub-agent can get. */
  toolNames: string[];
}

interface Admitted {
  spec: AgentSpec;
  /** The tools that the spec asked for and does not get. */
  stripped: string[];
}

/** Where a fault in a spec stands, for its error message. */
export type Locate = (path: string[]) => string;

/** The settings for sub-agents, or an error if they are off. */
export function agentsConfig({ agents }: Config): AgentsConfig {
  if (!agents)
    throw new AgentError("usage", "Sub-agents are off. Add an agents: section to config.yaml (agent config edit).");
  return agents;
}

/** Validates a spec, and strips the tools that its owner lacks or that the config keeps from sub-agents. */
export function admit({ setup, toolNames }: Owner, written: unknown, locate: Locate): Admitted {
  const spec = validate(agentSpec, written, (path, problem) => `${locate(path)}: ${problem}`);
  const available = toolNames.filter((name) => isAllowed(setup.config, name));
  const tools = available.filter((name) => spec.tools.some((wanted) => matchesTool(wanted, name)));
  const stripped = spec.tools.filter((wanted) => !tools.some((name) => matchesTool(wanted, name)));
  return { spec: { ...spec, tools, model: spec.model && configuredModel(setup, spec.model) }, stripped };
}

/** Whether the config lets a sub-agent have a tool. */
export const isAllowed = (config: Config, tool: string): boolean =>
  !NEVER_GIVEN.includes(tool) && (agentsConfig(config).allowed_tools?.some((rule) => matchesTool(rule, tool)) ?? true);

const matchesTool = (pattern: string, tool: string): boolean =>
  matchesWildcard(pattern.toLowerCase(), tool.toLowerCase());

/** The full name of a model, if it belongs to a provider that the person has set up. */
function configuredModel({ config, runtime, endpoint: own, model: standingModel }: Setup, name: string): string {
  const endpoint = findEndpoint({ config, standingModel }, runtime.env, name);
  const isSetUp =
    endpoint.provider === own.provider || Object.hasOwn(config.providers, endpoint.provider) || endpoint.apiKey;
  if (isSetUp) return modelId(endpoint);
  throw new AgentError(
    "usage",
    `The provider of ${name} is not set up. Name a model of ${own.provider}, or add the provider to config.yaml.`,
  );
}

/** The id for a new agent, if there is room for one. Call it inside `exclusively`. */
export function claimId(store: AgentStore, { max_agents, name_prefix }: AgentsConfig, { name }: AgentSpec): string {
  const living = store.living();
  if (living.length >= max_agents)
    throw new AgentError(
      "usage",
      `There are ${living.length} sub-agents, and agents.max_agents is ${max_agents}. Remove one first.`,
    );
  if (name_prefix) {
    const numbers = store
      .usedIds()
      .map((id) => (id.startsWith(name_prefix) && Number(id.slice(name_prefix.length))) || 0);
    return checkName(name_prefix + `${numbers.reduce((a, b) => Math.max(a, b), 0) + 1}`.padStart(3, "0"), "an agent");
  }
  if (!name) throw new AgentError("usage", "The spec needs a name, which becomes the agent's id.");
  const id = checkName(
    name
      .trim()
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}_.@+-]+/gu, "_")
      .slice(0, 64),
    "an agent",
  );
  if (living.some((agent) => agent.id === id))
    throw new AgentError("usage", `There is a sub-agent ${id} already. Choose another name, or remove it.`);
  return id;
}

/** The living agent with an id. */
export function findAgent(living: StoredAgent[], id: string): StoredAgent {
  const agent = living.find((each) => each.id === id.toLowerCase() || each.id === id);
  if (agent) return agent;
  const ids = living.map((each) => each.id);
  const remedy = suggest(id, ids) || "Spawn one first.";
  throw new AgentError("usage", `There is no sub-agent "${id}" in this session. ${remedy}`);
}

/** A stored agent, checked against the config as it is now. */
export function readmit(owner: Owner, store: AgentStore, id: string): Admitted & { id: string } {
  const living = store.living();
  const agent = findAgent(living, id);
  const { max_agents } = agentsConfig(owner.setup.config);
  if (living.indexOf(agent) >= max_agents)
    throw new AgentError(
      "usage",
      `${agent.id} is beyond agents.max_agents (${max_agents}). Remove an older sub-agent, or raise the limit.`,
    );
  return { id: agent.id, ...admit(owner, agent.spec, () => `The stored spec of ${agent.id}`) };
}
