/** MCP servers, as a feature of a turn. The client is loaded only when a server is configured. */
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Config } from "../../config/schema.ts";
import { findSecrets } from "../../config/secrets.ts";
import { abortable } from "../../core/abort.ts";
import type { Runtime } from "../../turn/types.ts";
import { type Feature, isRestricted } from "../../turn/types.ts";
import type { McpServer } from "./pool.ts";

/** The configured servers, started if they are not running yet. `retry` tries at once those that failed before. */
export async function mcpServers(runtime: Runtime, config: Config, retry = false): Promise<McpServer[]> {
  const { configFile, home } = runtime.paths;
  const poolName = `MCP servers of ${configFile}`;
  if (!Object.keys(config.mcp_servers).length && !runtime.isKeeping(poolName)) return [];
  const pool = await runtime.keep(poolName, async () => (await import("./pool.ts")).newPool());
  const host = {
    // Never the working folder, where a cloned repository could supply what `npx` or `python -m` runs.
    folder: [dirname(configFile), home].find(existsSync) ?? "/",
    env: runtime.env,
    secrets: findSecrets(config, runtime.env),
    children: runtime.children,
    connections: runtime.connections,
  };
  return pool.servers(config.mcp_servers, host, retry);
}

/** The tools of the servers that are up. Each other costs one warning. */
export const mcpFeature: Feature = {
  async contribute({ runtime, config, options, signal, warnOnce }) {
    const isWanted = !isRestricted(options) && (options.child?.tools.some((name) => name.startsWith("mcp__")) ?? true);
    const servers = isWanted ? await abortable(mcpServers(runtime, config), signal) : [];
    for (const { name, fault } of servers) if (fault) warnOnce(`The MCP server ${name} is left out: ${fault}`);
    return { tools: servers.flatMap(({ tools }) => tools) };
  },
};
