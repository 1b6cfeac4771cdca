/** MCP servers, as a feature of a turn. The client is loaded only when a server is configured. */
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { LoadedConfig } from "../../config/load.ts";
import type { Config, McpServerConfig } from "../../config/schema.ts";
import { findSecrets } from "../../config/secrets.ts";
import { abortable } from "../../core/abort.ts";
import type { Runtime } from "../../turn/types.ts";
import { type Feature, isRestricted } from "../../turn/types.ts";
import type { McpServer, PoolOptions } from "./pool.ts";

type Settings = Pick<LoadedConfig, "config" | "projectKeys" | "sourceOf">;

/**
 * The general servers and the project's, started if they are not running yet. `retry` tries at once those that failed before.
 * Each project has a pool of its own, so that turns in several folders never stop each other's servers.
 */
export async function mcpServers(runtime: Runtime, settings: Settings, retry = false): Promise<McpServer[]> {
  const { config, projectKeys, sourceOf } = settings;
  const own = Object.entries<McpServerConfig>(
    Object.assign({}, ...projectKeys.map((key) => config.projects[key]?.mcp_servers)),
  ).filter(([name]) => sourceOf(["mcp_servers", name]) !== "code");
  const isReplaced = (name: string): boolean => own.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const pools = await Promise.all([
    fromPool(runtime, config, "all projects", config.mcp_servers, { retry, isLeftOut: isReplaced }),
    fromPool(runtime, config, projectKeys.join(), Object.fromEntries(own), { retry }),
  ]);
  return pools.flat();
}

async function fromPool(
  runtime: Runtime,
  config: Config,
  owner: string,
  servers: Config["mcp_servers"],
  options: PoolOptions,
): Promise<McpServer[]> {
  const { configFile, home } = runtime.paths;
  const poolName = `MCP servers of ${configFile} for ${owner}`;
  if (!Object.keys(servers).length && !runtime.isKeeping(poolName)) return [];
  const pool = await runtime.keep(poolName, async () => (await import("./pool.ts")).newPool());
  const host = {
    // Never the working folder, where a cloned repository could supply what `npx` or `python -m` runs.
    folder: [dirname(configFile), home].find(existsSync) ?? "/",
    env: runtime.env,
    secrets: findSecrets(config, runtime.env),
    children: runtime.children,
    connections: runtime.connections,
  };
  return pool.servers(servers, host, options);
}

/** The tools of the servers that are up. Each other costs one warning. */
export const mcpFeature: Feature = {
  async contribute(setup) {
    const { runtime, options, signal, warnOnce } = setup;
    const isWanted = !isRestricted(options) && (options.child?.tools.some((name) => name.startsWith("mcp__")) ?? true);
    const servers = isWanted ? await abortable(mcpServers(runtime, setup), signal) : [];
    for (const { name, fault } of servers) if (fault) warnOnce(`The MCP server ${name} is left out: ${fault}`);
    return { tools: servers.flatMap(({ tools }) => tools) };
  },
};
