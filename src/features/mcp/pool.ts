/** The MCP servers of a process, and their tools as a turn takes them. */
import type { McpServerConfig } from "../../config/schema.ts";
import { messageOf } from "../../core/errors.ts";
import { matchesWildcard } from "../../core/rule.ts";
import { fingerprint } from "../../core/text.ts";
import type { Tool } from "../../core/tool.ts";
import { launchOf } from "./launch.ts";
import type { ServerHost } from "./link.ts";
import type { ListedTool, Listing } from "./listing.ts";
import { newServer, type Server } from "./server.ts";

export interface McpServer {
  name: string;
  tools: Tool[];
  instructions?: string;
  /** Faults that leave the rest of the server usable. */
  warnings: string[];
  fault?: string;
}

export interface PoolOptions {
  folder: string;
  mustConnect: boolean;
  /** True for a server that this turn does not want. It is neither started nor stopped. */
  isLeftOut?(name: string): boolean;
}

interface Pool {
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

  /** The server for these settings in this folder. One of that name with other settings is stopped. */
  function serverFor(name: string, config: McpServerConfig, host: ServerHost, folder: string): Server {
    const settings = JSON.stringify(config);
    void stop((other, itsSettings) => other === name && itsSettings !== settings);
    const launch = launchOf(config, folder, host.paths);
    const known = [...kept].find((each) => each.name === name && each.folder === launch.folder);
    const server = known?.server ?? newServer(launch, host);
    if (!known) kept.add({ name, settings, folder: launch.folder, server });
    return server;
  }

  async function offer(
    name: string,
    config: McpServerConfig,
    host: ServerHost,
    options: PoolOptions,
  ): Promise<McpServer> {
    try {
      const server = serverFor(name, config, host, options.folder);
      const listing = await server.listing(options.mustConnect);
      const { chosen, warnings } = chooseTools(listing, config.tools);
      const tools = chosen.map((listed) => toTool(name, listed, server));
      return { name, tools, warnings, instructions: listing.instructions, fault: listing.fault };
    } catch (error) {
      return { name, tools: [], warnings: [], fault: messageOf(error) };
    }
  }

  return {
    servers(configs, host, options) {
      void stop((name) => !Object.hasOwn(configs, name));
      const wanted = Object.entries(configs).filter(([name]) => !options.isLeftOut?.(name));
      return Promise.all(wanted.map(([name, config]) => offer(name, config, host, options)));
    },
    close: async () => void (await stop(() => true)),
  };
}

/** The tools that the server's `tools` setting names, or all if it has none. */
function chooseTools(
  { tools, flaws, fault }: Listing,
  patterns?: string[],
): { chosen: ListedTool[]; warnings: string[] } {
  if (!patterns) return { chosen: tools, warnings: flaws };
  const fits = (pattern: string, { name }: ListedTool): boolean =>
    matchesWildcard(pattern.toLowerCase(), name.toLowerCase());
  const unmatched = fault ? [] : patterns.filter((pattern) => !tools.some((tool) => fits(pattern, tool)));
  return {
    chosen: tools.filter((tool) => patterns.some((pattern) => fits(pattern, tool))),
    warnings: unmatched.map(
      (pattern) => `"${pattern}" under tools fits none of its usable tools. Correct or remove it.`,
    ),
  };
}

function toTool(serverName: string, { name, description, inputSchema }: ListedTool, server: Server): Tool {
  const full = `mcp__${serverName}__${name}`;
  return {
    // Providers take only such names. The fingerprint keeps two names apart that are changed to the same one.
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
