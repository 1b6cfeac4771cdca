import type { McpServer } from "@agentclientprotocol/sdk";
import type { LoadedConfig } from "../config/load.ts";
import { configSchema } from "../config/schema.ts";
import { validate } from "../config/validate.ts";
import { messageOf } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";

const asMap = (pairs: { name: string; value: string }[]): JsonObject =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

function settingsOf(server: McpServer): JsonObject {
  if ("command" in server) return { command: [server.command, ...server.args], env: asMap(server.env), cwd: "." };
  if (server.type === "http") return { url: server.url, headers: asMap(server.headers) };
  throw new Error("the old SSE transport is not supported. Use its Streamable HTTP address.");
}

/**
 * The editor's servers as `mcp_servers` of the config, and why any is left out.
 * A name that the config already uses is left out, as merging the two could send one server's key to the other.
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
    try {
      if ([...configured, ...servers.keys()].some((other) => other.toLowerCase() === name.toLowerCase()))
        throw new Error("another server has that name, and is used instead. Rename one to use both.");
      const settings = settingsOf(server);
      // Checked alone, since one fault in the whole config would keep the session from opening.
      validate(
        configSchema,
        { mcp_servers: { [name]: settings } },
        (_, problem) => `${problem.replace(`mcp_servers.${name}.`, "")} Correct it in the editor's settings.`,
      );
      servers.set(name, settings);
    } catch (error) {
      warnings.push(`The editor's MCP server ${name} is left out: ${messageOf(error)}`);
    }
  }
  return { servers: Object.fromEntries(servers), warnings };
}
