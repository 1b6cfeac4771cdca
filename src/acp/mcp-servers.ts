import type { McpServer } from "@agentclientprotocol/sdk";
import type { LoadedConfig } from "../config/load.ts";
import type { JsonObject } from "../core/json.ts";

const asMap = (pairs: { name: string; value: string }[]): JsonObject =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/**
 * The editor's servers as `mcp_servers` of the config, and why any is left out.
 * The config keeps its own names, as merged settings could send one server's key to another.
 */
export function editorServers(
  given: McpServer[],
  { config, projectKeys }: LoadedConfig,
): { servers: JsonObject; warnings: string[] } {
  const configured = [config, ...projectKeys.map((key) => config.projects[key])].flatMap((each) =>
    Object.keys(each?.mcp_servers ?? {}),
  );
  const servers = new Map<string, JsonObject>();
  const warnings: string[] = [];
  for (const server of given) {
    const name = server.name.replace(/[^\p{L}\p{N}_-]+/gu, "-") || "editor";
    const leaveOut = (why: string): unknown => warnings.push(`The editor's MCP server ${name} is left out: ${why}`);
    if ([...configured, ...servers.keys()].some((other) => other.toLowerCase() === name.toLowerCase()))
      leaveOut("another server has that name, and is used instead. Rename one to use both.");
    else if ("command" in server)
      servers.set(name, { command: [server.command, ...server.args], env: asMap(server.env), cwd: "." });
    else if (server.type === "http") servers.set(name, { url: server.url, headers: asMap(server.headers) });
    else leaveOut("the old SSE transport is not supported. Use its Streamable HTTP address.");
  }
  return { servers: Object.fromEntries(servers), warnings };
}
