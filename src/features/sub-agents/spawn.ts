/** Creating, listing and removing sub-agents. */

import { AgentError, messageOf } from "../../core/errors.ts";
import { asArray, asObject, asString } from "../../core/json.ts";
import { redact } from "../../core/secrets.ts";
import { fingerprint } from "../../core/text.ts";
import { ifUnlocked } from "../../store/lock.ts";
import { absolutePath } from "../../store/paths.ts";
import type { Setup } from "../../turn/types.ts";
import { admit, agentsConfig, claimId, findAgent, isAllowed, type Owner } from "./gate.ts";
import { type AgentStore, agentStore } from "./storage.ts";
import { fromFile, fromTemplate, fromYaml, type WrittenSpec } from "./templates.ts";
import type { AgentInfo, Spawned, SpawnRequest } from "./types.ts";

const LONGEST_SPEC = 256 * 1024;

/** Creates a sub-agent from a template, YAML or an object. All three pass the same gate. */
export async function spawn(owner: Owner, request: SpawnRequest): Promise<Spawned> {
  const written = await specFor(owner.setup, request);
  const store = agentStore(owner.setup.files);
  return store.exclusively(() => add(owner, store, written));
}

function specFor(
  { config, runtime, folder, warnOnce }: Setup,
  { template, variables = {}, spec, file }: SpawnRequest,
): WrittenSpec | Promise<WrittenSpec> {
  const agents = agentsConfig(config);
  if ([template, spec, file].filter(Boolean).length !== 1)
    throw new AgentError("usage", "Give either a template or a spec.");
  if (template) return fromTemplate(agents, template, variables, runtime.paths, warnOnce);
  if (Object.keys(variables).length)
    throw new AgentError("usage", "Variables fill a template, and a spec is taken as it is. Leave them out.");
  if (file) return fromFile(absolutePath(file, folder), warnOnce);
  return typeof spec === "string" ? fromYaml(spec, "spec") : { value: spec, locate: () => "The spec" };
}

function add(owner: Owner, store: AgentStore, { value, locate }: WrittenSpec): Spawned {
  const { spec, stripped } = admit(owner, value, locate);
  if (JSON.stringify(spec).length > LONGEST_SPEC)
    throw new AgentError("usage", "The spec is over 256 KB. Send long material as a message instead.");
  const id = claimId(store, agentsConfig(owner.setup.config), spec);
  store.save(id, redact(spec, owner.setup.secrets));
  for (const feature of owner.setup.runtime.features) feature.onAgentCreated?.(owner.setup, id);
  return { id, stripped };
}

/** What the caller is told of tools that were stripped; "" if none were. */
export const strippedNote = ({ id, stripped }: Spawned): string =>
  stripped.length
    ? `${id} does not get ${stripped.join(", ")}: there is no such tool, or sub-agents may not have it here.`
    : "";

/**
 * Creates the agents of auto_spawn once in each session, and keeps their specs as config has them.
 * One that is removed stays removed.
 */
export async function autoSpawn(owner: Owner): Promise<void> {
  const store = agentStore(owner.setup.files);
  const wanted = agentsConfig(owner.setup.config).auto_spawn.map((spec, index) => ({
    spec,
    key: spec.name ?? `${index}`,
    version: fingerprint(JSON.stringify(spec)),
  }));
  const outdated = (): typeof wanted => {
    const done = store.autoSpawned();
    return wanted.filter(({ key, version }) => asObject(done[key]).spec !== version);
  };
  if (!wanted.length || !outdated().length) return;
  await store.exclusively(() => {
    for (const { spec, key, version } of outdated()) {
      try {
        const id =
          asString(asObject(store.autoSpawned()[key]).id) ||
          add(owner, store, { value: spec, locate: () => "agents.auto_spawn" }).id;
        // The spec is saved with all its tools, as this turn may have fewer than later ones. Each message checks it again.
        if (store.living().some((agent) => agent.id === id)) store.save(id, redact(spec, owner.setup.secrets));
        store.noteAutoSpawned(key, { id, spec: version });
      } catch (error) {
        owner.setup.warnOnce(`The agent "${key}" of auto_spawn was not created: ${messageOf(error)}`);
      }
    }
  });
}

/** The living sub-agents, oldest first. */
export function listAgents({ files, config }: Pick<Setup, "files" | "config">): AgentInfo[] {
  return agentStore(files)
    .living()
    .map(({ id, created, spec }) => {
      const { name, description, model, tools } = asObject(spec);
      return {
        id,
        name: asString(name),
        description: asString(description),
        model: asString(model) || undefined,
        tools: asArray(tools)
          .map(asString)
          .filter((tool) => tool.includes("*") || isAllowed(config, tool)),
        created,
      };
    });
}

/** Frees an agent's place. Its log is kept. */
export function removeAgent({ files }: Pick<Setup, "files">, id: string): Promise<void> {
  const store = agentStore(files);
  return store.exclusively(async () => {
    const agent = findAgent(store.living(), id);
    if (await ifUnlocked(store.filesOf(agent.id).log, () => store.remove(agent.id))) return;
    throw new AgentError("busy", `${agent.id} is in the middle of a turn. Remove it once that has ended.`);
  });
}
