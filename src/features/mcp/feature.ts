/** MCP servers, as a feature of a turn. The client is loaded only when a server has to be reached. */
import instructionsPrompt from "../../../prompts/mcp-instructions.md?raw";
import type { LoadedConfig } from "../../config/load.ts";
import type { Config, McpServerConfig } from "../../config/schema.ts";
import { findSecrets } from "../../config/secrets.ts";
import { abortable } from "../../core/abort.ts";
import { fill, paragraphs } from "../../core/text.ts";
import { isNeverAllowed } from "../../turn/toolkit.ts";
import { type Feature, isRestricted, type Runtime } from "../../turn/types.ts";
import type { McpServer, PoolOptions } from "./pool.ts";

type Settings = Pick<LoadedConfig, "config" | "projectKeys" | "sourceOf"> & { folder?: string };

/**
 * The general servers and the project's. `mustConnect` asks each server itself, whatever is remembered of it.
 * Each project has a pool of its own, so that turns in several folders never stop each other's servers.
 */
export async function mcpServers(runtime: Runtime, settings: Settings, mustConnect = false): Promise<McpServer[]> {
  const { config, projectKeys, sourceOf, folder = runtime.folder } = settings;
  // A server that was given in code wins over the project's server of that name.
  const own = Object.entries<McpServerConfig>(
    Object.assign({}, ...projectKeys.map((key) => config.projects[key]?.mcp_servers)),
  ).filter(([name]) => sourceOf(["mcp_servers", name]) !== "code");
  const isReplaced = (name: string): boolean => own.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const pools = await Promise.all([
    fromPool(runtime, config, "all projects", config.mcp_servers, { folder, mustConnect, isLeftOut: isReplaced }),
    fromPool(runtime, config, projectKeys.join(), Object.fromEntries(own), { folder, mustConnect }),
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
  const { configFile } = runtime.paths;
  const poolName = `MCP servers of ${configFile} for ${owner}`;
  if (!Object.keys(servers).length && !runtime.isKeeping(poolName)) return [];
  const pool = await runtime.keep(poolName, async () => (await import("./pool.ts")).newPool());
  const host = {
    paths: runtime.paths,
    env: runtime.env,
    secrets: findSecrets(config, runtime.env),
    connections: runtime.connections,
  };
  return pool.servers(servers, host, options);
}

/** Offers the tools of the servers that work, and warns once of each server that does not. */
export const mcpFeature: Feature = {
  async contribute(setup) {
    const { runtime, options, signal, warnOnce } = setup;
    const isWanted = !isRestricted(options) && (options.child?.tools.some((name) => name.startsWith("mcp__")) ?? true);
    const servers = isWanted ? await abortable(mcpServers(runtime, setup), signal) : [];
    for (const { name, fault, warnings } of servers) {
      if (fault) warnOnce(`The MCP server ${name} is left out: ${fault}`);
      for (const warning of warnings) warnOnce(`The MCP server ${name}: ${warning}`);
    }
    return {
      tools: servers.flatMap(({ tools }) => tools),
      async sections(policy): Promise<Record<string, string>> {
        const texts = servers
          .filter(({ instructions, tools }) => instructions && tools.some((tool) => !isNeverAllowed(tool, policy)))
          .map(({ name, instructions }) => fill(instructionsPrompt, { name, text: JSON.stringify(instructions) }));
        return texts.length ? { "MCP instructions": paragraphs(...texts) } : {};
      },
    };
  },
};
