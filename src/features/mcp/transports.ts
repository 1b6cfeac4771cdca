/** The two ways to reach an MCP server. */

import { Readable } from "node:stream";
import {
  ReadBuffer,
  StreamableHTTPClientTransport,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { execa } from "execa";
import type { McpServerConfig } from "../../config/schema.ts";
import { withoutSecrets } from "../../config/secrets.ts";
import { attempt } from "../../core/errors.ts";
import type { HttpClient } from "../../core/http.ts";
import { byteRedactor } from "../../core/secrets.ts";
import { oneLine } from "../../core/text.ts";
import type { Environment } from "../../core/tool.ts";
import type { Children } from "../../process/reaper.ts";

export interface ServerHost {
  folder: string;
  env: Environment;
  secrets: readonly string[];
  children(): Promise<Children>;
  connections(): Promise<HttpClient>;
}

export interface Link {
  transport: Transport;
  /** The last that the server said on stderr, which is often why it failed. */
  lastWords(): string;
}

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
/** A server that prints without end must not starve the turn. */
const JUNK_BYTES_BEFORE_THROTTLING = 256 * 1024;
const THROTTLE_MS = 50;

/** A link to a server, not started yet. */
export async function linkTo(server: McpServerConfig, host: ServerHost): Promise<Link> {
  if (server.url === undefined) return stdioLink(server, host, await host.children());
  const fetch = fetchThrough(await host.connections());
  return {
    transport: new StreamableHTTPClientTransport(new URL(server.url), {
      fetch,
      requestInit: { headers: { ...server.headers } },
    }),
    lastWords: () => "",
  };
}

/**
 * The client's own stdio transport leaves a server running when we are killed,
 * so this one starts it under our reaper.
 */
function stdioLink({ command = "", args, env }: McpServerConfig, host: ServerHost, children: Children): Link {
  const isShellLine = typeof command === "string" && !args.length;
  const [program = "", ...words] = isShellLine ? ["/bin/sh", "-c", command] : [command, args].flat();
  const options = {
    cwd: host.folder,
    env: { ...withoutSecrets(host.env, host.secrets, [command, args].flat().join(" ")), ...env },
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
  };
  const child = execa(program, words, options);
  const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  const redactor = byteRedactor(host.secrets);
  let said = "";
  if (child.pid) children.adopt(child.pid);

  const transport: Transport = {
    async start() {
      if (!child.pid) throw new Error(`${program} could not be started (${(await child).code})`);
      child.stdin.on("error", () => {});
      child.once("exit", () => setTimeout(() => transport.onclose?.(), THROTTLE_MS));
      throttled(child.stdout, receive);
      throttled(child.stderr, (chunk) => {
        said = (said + redactor.next(chunk).subarray(-500)).slice(-500);
        return false;
      });
    },
    send: async (message) => void child.stdin.write(serializeMessage(message)),
    async close() {
      child.stdin.end();
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      if (child.pid && child.exitCode === null) children.stop(child.pid);
      transport.onclose?.();
    },
  };

  /** Passes on the messages in a chunk, and says whether it may be part of one. Other lines are dropped. */
  function receive(chunk: Buffer): boolean {
    const isUseful = chunk.includes("jsonrpc") || !chunk.includes(10);
    // Parsing each line of a flood would be slow, and only the first and the last can belong to a message.
    const kept = isUseful
      ? chunk
      : Buffer.concat([chunk.subarray(0, chunk.indexOf(10)), chunk.subarray(chunk.lastIndexOf(10))]);
    attempt(() => buffer.append(kept));
    for (
      let message = attempt(() => buffer.readMessage());
      message !== null;
      message = attempt(() => buffer.readMessage())
    ) {
      if (message) transport.onmessage?.(message);
    }
    return isUseful;
  }

  return {
    transport,
    lastWords: () => oneLine(`${said}${redactor.end()}`.trim().split("\n").slice(-3).join(" "), 300),
  };
}

function throttled(stream: Readable, read: (chunk: Buffer) => boolean): void {
  let junk = 0;
  stream.on("data", (chunk: Buffer) => {
    if (!read(chunk)) junk += chunk.length;
    if (junk < JUNK_BYTES_BEFORE_THROTTLING) return;
    junk = 0;
    stream.pause();
    setTimeout(() => stream.resume(), THROTTLE_MS).unref();
  });
}

/** `fetch` over our own connections, so that proxies hold and no redirect takes a header elsewhere. */
const fetchThrough =
  (client: HttpClient) =>
  async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    const { method, signal, body: sent } = init;
    const headers = Object.fromEntries(new Headers(init.headers));
    const response = await client.request({
      url: `${url}`,
      method,
      headers,
      body: sent ? `${sent}` : undefined,
      signal: signal ?? undefined,
      timeoutMs: 0,
    });
    const { statusCode: status, body } = response;
    const received = Object.entries(response.headers).map(([name, value]): [string, string] => [name, `${value}`]);
    return new Response(
      [204, 205, 304].includes(status)
        ? null
        : (Readable.toWeb(Readable.from(body, { objectMode: false })) as ReadableStream),
      { status, headers: received },
    );
  };
