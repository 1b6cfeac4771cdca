import { count } from "../../core/format.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { mcpServers } from "./feature.ts";

/** `/mcp`: each server with its tools, or why it has none. */
export async function showMcp({ runtime }: Caller): Promise<Report> {
  const servers = await mcpServers(runtime, await runtime.loadConfig(), true);
  const data = servers.map(({ name, fault, warnings, tools }) => ({
    name,
    fault,
    warnings,
    tools: tools.map((tool) => tool.name),
  }));
  const shown = data.map(({ name, fault, warnings, tools }) =>
    [`${name}: ${fault ?? count(tools.length, "tool")}`, ...tools, ...warnings].join("\n  "),
  );
  return { data, text: shown.join("\n") || "No MCP server is set up. Add one under mcp_servers in config.yaml." };
}
