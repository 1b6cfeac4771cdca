/**
 * The running MCP servers of a process.
 * A dead or slow one costs a bounded wait, and is then left alone for a while.
 */

import { type CallToolResult, Client, type Tool as ListedTool, ProtocolError } from "@modelcontextprotocol/client";
import manifest from "../../../package.json" with { type: "json" };
import type { McpServerConfig } from "../../config/schema.ts";
import { abortable, after } from "../../core/abort.ts";
import { messageOf } from "../../core/errors.ts";
import { redact } from "../../core/secrets.ts";
import { clip, fingerprint, oneLine } from "../../core/text.ts";
import type { Tool, ToolContext } from "../../core/tool.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "../../tools/images.ts";
import { type Link, linkTo, type ServerHost } from "./transports.ts";

export interface McpServer {
  name: string;
  tools: Tool[];
  fault?: string;
}

export interface PoolOptions {
  retry: boolean;
  /** True for a server that this turn does not want. It is neither started nor stopped. */
  isLeftOut?(name: string): boolean;
}

export interface Pool {
  servers(configs: Record<string, McpServerConfig>, host: ServerHost, options: PoolOptions): Promise<McpServer[]>;
  close(): Promise<void>;
}

interface Started extends McpServer {
  /** When to start it afresh: soon after a failure, and at once after its connection closed. */
  staleAt: number;
  close(): Promise<void>;
}

const RETRY_AFTER_MS = 5 * 60_000;
const LONGEST_DESCRIPTION = 2000;
const MOST_PAGES = 20;

/** A pool with no server yet. It serves one config file. */
export function newPool(): Pool {
  const running = new Map<string, { settings: string; server: Promise<Started> }>();

  async function stop(name: string): Promise<void> {
    const server = running.get(name)?.server;
    running.delete(name);
    await (await server)?.close();
  }

  async function server(name: string, config: McpServerConfig, host: ServerHost, retry: boolean): Promise<McpServer> {
    const settings = JSON.stringify(config);
    const known = running.get(name);
    const state = await known?.server;
    const isOutdated = known?.settings !== settings || Date.now() >= (state?.staleAt ?? 0) || (retry && state?.fault);
    // Another turn may have replaced it while this one waited.
    if (isOutdated && known === running.get(name)) void stop(name);
    const current = running.get(name) ?? { settings, server: start(name, config, host) };
    running.set(name, current);
    return current.server;
  }

  return {
    servers(configs, host, { retry, isLeftOut }) {
      for (const name of running.keys()) if (!Object.hasOwn(configs, name)) void stop(name);
      const leftOut =
        (name: string) =>
        (error: unknown): McpServer => ({ name, tools: [], fault: messageOf(error) });
      return Promise.all(
        Object.entries(configs)
          .filter(([name]) => !isLeftOut?.(name))
          .map(([name, config]) => server(name, config, host, retry).catch(leftOut(name))),
      );
    },
    close: async () => void (await Promise.all([...running.keys()].map(stop))),
  };
}

/** It never rejects: a server that cannot be started has a fault and no tools. */
async function start(name: string, config: McpServerConfig, host: ServerHost): Promise<Started> {
  const client = new Client({ name: manifest.name, version: manifest.version });
  const deadline = new AbortController();
  const { signal } = deadline;
  after(config.startup_seconds * 1000, () => deadline.abort()).unref();
  let link: Link | undefined;
  const close = async (): Promise<void> => link?.transport.close().catch(() => {});
  try {
    link = await linkTo(config, host);
    await abortable(client.connect(link.transport), signal);
    const tools = (await abortable(listTools(client), signal)).map((listed) =>
      toTool(name, { ...redact(listed, host.secrets), name: listed.name }, client, config),
    );
    const server: Started = { name, tools, staleAt: Number.POSITIVE_INFINITY, close };
    client.onclose = () => {
      server.staleAt = 0;
    };
    return server;
  } catch (error) {
    await close();
    const cause = signal.aborted
      ? `it did not answer within ${config.startup_seconds} s (startup_seconds)`
      : oneLine(redact(messageOf(error), host.secrets), 300);
    return {
      name,
      tools: [],
      fault: [cause, link?.lastWords()].filter(Boolean).join(": "),
      staleAt: Date.now() + RETRY_AFTER_MS,
      close: async () => {},
    };
  }
}

/** In name order, so that the prompt cache holds whatever order the server lists them in. */
async function listTools(client: Client): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  let cursor: string | undefined;
  for (let page = 0; page < MOST_PAGES && (!page || cursor); page++) {
    const listing = await client.listTools(cursor ? { cursor } : undefined);
    for (const tool of listing.tools) tools.set(tool.name, tool);
    cursor = listing.nextCursor;
  }
  return [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function toTool(
  server: string,
  { name, description = "", inputSchema }: ListedTool,
  client: Client,
  config: McpServerConfig,
): Tool {
  const full = `mcp__${server}__${name}`;
  return {
    name: /^[\w-]{1,64}$/.test(full)
      ? full
      : `${full.replace(/[^\w-]/g, "_").slice(0, 59)}_${fingerprint(full).slice(-4)}`,
    alias: full,
    description: clip(description, LONGEST_DESCRIPTION),
    parameters: inputSchema,
    effect: "external",
    async run(args, context) {
      const options = { signal: context.signal, timeout: config.timeout_seconds * 1000 };
      const result = await client.callTool({ name, arguments: args }, options).catch((error) => {
        // A server that was restarted has forgotten our session. Closing makes the next turn connect afresh.
        if (config.url && !(error instanceof ProtocolError) && !context.signal.aborted)
          void client.close().catch(() => {});
        throw error;
      });
      const text =
        result.content.map((part) => textOf(part, context)).join("\n") ||
        JSON.stringify(result.structuredContent ?? "");
      if (result.isError) throw new Error(text);
      return text;
    },
  };
}

function textOf(part: CallToolResult["content"][number], { attach }: ToolContext): string {
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return `${part.name}: ${part.uri}`;
  if (part.type === "resource")
    return "text" in part.resource ? part.resource.text : `[Binary resource ${part.resource.uri}]`;
  const bytes = Buffer.from(part.data, "base64");
  const mediaType = bytes.length <= MAX_IMAGE_BYTES ? imageTypeOf(bytes) : undefined;
  if (mediaType) attach(bytes, mediaType);
  return mediaType ? "[Image]" : `[${part.mimeType} data, which cannot be shown]`;
}
