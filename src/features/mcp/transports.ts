/** The two ways to reach an MCP server. */

import { existsSync } from "node:fs";
import { Readable } from "node:stream";
import {
  ReadBuffer,
  StreamableHTTPClientTransport,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { execa } from "execa";
import { withoutSecrets } from "../../config/child-environment.ts";
import { after, deferred } from "../../core/abort.ts";
import { attempt } from "../../core/errors.ts";
import type { HttpClient } from "../../core/http.ts";
import { byteRedactor } from "../../core/secrets.ts";
import { oneLine } from "../../core/text.ts";
import type { Environment } from "../../core/tool.ts";
import { watchChildren } from "../../process/reaper.ts";
import type { Paths } from "../../store/paths.ts";
import type { Launch } from "./launch.ts";

export interface ServerHost {
  paths: Paths;
  env: Environment;
  secrets: readonly string[];
  connections(): Promise<HttpClient>;
}

export interface Link {
  transport: Transport;
  /** The last that the server said on stderr, which is often why it failed. */
  lastWords(): string;
  /** Ends it with no time to clean up. */
  drop(): Promise<void>;
}

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
/** A server that prints without end must not starve the turn. */
const JUNK_BYTES_BEFORE_THROTTLING = 256 * 1024;
const THROTTLE_MS = 50;
/** How long a server has between the end of its input and SIGTERM. */
const CLEAN_UP_MS = 500;

/** A link to a server, not started yet. */
export async function linkTo(server: Launch, host: ServerHost): Promise<Link> {
  if (server.url === undefined) return stdioLink(server, host);
  const transport = new StreamableHTTPClientTransport(new URL(server.url), {
    fetch: fetchThrough(await host.connections()),
    requestInit: { headers: { ...server.headers } },
  });
  return { transport, lastWords: () => "", drop: () => transport.close().catch(() => {}) };
}

/**
 * The client's own stdio transport leaves a server running when we are killed,
 * so this one starts it under a reaper. That is its own, as the shared one would not wait for it to clean up.
 */
function stdioLink({ command, args, env, cwd, words: [program = "", ...words] }: Launch, host: ServerHost): Link {
  if (!existsSync(cwd)) throw new Error(`the folder ${cwd} does not exist. Correct its cwd.`);
  const children = watchChildren();
  const options = {
    cwd,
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
  const ended = deferred<void>();
  child.once("exit", () => ended.resolve());
  let isClosing = false;
  let isDropped = false;

  async function drop(): Promise<void> {
    if (isDropped) return;
    isDropped = true;
    ended.resolve();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
    children.close();
    transport.onclose?.();
  }

  const transport: Transport = {
    async start() {
      if (!child.pid) throw new Error(`${program} could not be started (${(await child).code})`);
      child.stdin.on("error", () => {});
      // Its last output may still be on the way.
      child.once("exit", () => {
        const timer = setTimeout(drop, THROTTLE_MS);
        if (isClosing) timer.unref();
      });
      throttled(child.stdout, receive);
      throttled(child.stderr, (chunk) => {
        said = (said + redactor.next(chunk).subarray(-500)).slice(-500);
        return false;
      });
    },
    send: async (message) => void child.stdin.write(serializeMessage(message)),
    async close() {
      isClosing = true;
      child.stdin.end();
      const timer = after(CLEAN_UP_MS, ended.resolve);
      await ended.promise;
      clearTimeout(timer);
      await drop();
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
    drop,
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
