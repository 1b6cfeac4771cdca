/** The MCP servers of a process, and their tools as a turn takes them. */
import type { McpServerConfig } from "../../config/schema.ts";
import { messageOf } from "../../core/errors.ts";
import { matchesWildcard } from "../../core/rule.ts";
import { fingerprint } from "../../core/text.ts";
import type { Tool } from "../../core/tool.ts";
import { launchOf } from "./launch.ts";
import type { ListedTool } from "./listing.ts";
import { newServer, type Server } from "./server.ts";
import type { ServerHost } from "./transports.ts";

export interface McpServer {
  name: string;
  tools: Tool[];
  instructions?: string;
  /** What is amiss although the server works. */
  warnings: string[];
  fault?: string;
}

export interface PoolOptions {
  folder: string;
  mustConnect: boolean;
  /** True for a server that this turn does not want. It is neither started nor stopped. */
  isLeftOut?(name: string): boolean;
}

export interface Pool {
  servers(configs: Record<string, McpServerConfig>, host: ServerHost, options: PoolOptions): Promise<McpServer[]>;
  close(): Promise<void>;
}

/** A pool with no server yet. It serves one config file. */
export function newPool(): Pool {
  const kept = new Set<{ name: string; settings: string; folder?: string; server: Server }>();

  function stop(isOutdated: (name: string, settings: string) => boolean): Promise<unknown> {
    const outdated = [...kept].filter(({ name, settings }) => isOutdated(name, settings));
    for (const each of outdated) kept.delete(each);
    return Promise.allSettled(outdated.map(({ server }) => server.close()));
  }

  async function offer(
    name: string,
    config: McpServerConfig,
    host: ServerHost,
    options: PoolOptions,
  ): Promise<McpServer> {
    const settings = JSON.stringify(config);
    void stop((other, itsSettings) => other === name && itsSettings !== settings);
    const launch = launchOf(config, options.folder, host.paths);
    const entry = [...kept].find((each) => each.name === name && each.folder === launch.folder) ?? {
      name,
      settings,
      folder: launch.folder,
      server: newServer(launch, host),
    };
    kept.add(entry);
    const { tools, instructions, flaws, fault } = await entry.server.listing(options.mustConnect);
    const all = tools.map((listed) => ({ own: listed.name, tool: toTool(name, listed, entry.server) }));
    const fitting = (pattern: string): typeof all =>
      all.filter(({ own }) => matchesWildcard(pattern.toLowerCase(), own.toLowerCase()));
    const chosen = new Set(config.tools?.flatMap(fitting) ?? all);
    const unmatched = fault ? [] : (config.tools?.filter((pattern) => !fitting(pattern).length) ?? []);
    return {
      name,
      tools: all.filter((each) => chosen.has(each)).map(({ tool }) => tool),
      instructions,
      fault,
      warnings: [
        ...(config.tools ? [] : flaws),
        ...unmatched.map((pattern) => `"${pattern}" under tools fits none of its usable tools. Correct or remove it.`),
      ],
    };
  }

  return {
    servers(configs, host, options) {
      void stop((name) => !Object.hasOwn(configs, name));
      return Promise.all(
        Object.entries(configs)
          .filter(([name]) => !options.isLeftOut?.(name))
          .map(([name, config]) =>
            offer(name, config, host, options).catch((error) => ({
              name,
              tools: [],
              warnings: [],
              fault: messageOf(error),
            })),
          ),
      );
    },
    close: async () => void (await stop(() => true)),
  };
}

function toTool(serverName: string, { name, description, inputSchema }: ListedTool, server: Server): Tool {
  const full = `mcp__${serverName}__${name}`;
  return {
    name: /^[\w-]{1,64}$/.test(full)
      ? full
      : `${full.replace(/[^\w-]/g, "_").slice(0, 59)}_${fingerprint(full).slice(-4)}`,
    alias: full,
    description,
    parameters: inputSchema,
    effect: "external",
    run: (args, context) => server.call(name, args, context),
  };
}
