/** A live connection to one server. Loading this file loads the client library. */
import { Client, type Tool as McpTool, ProtocolError, SdkHttpError } from "@modelcontextprotocol/client";
import * as v from "valibot";
import manifest from "../../../package.json" with { type: "json" };
import { abortable, after, linkSignals } from "../../core/abort.ts";
import { messageOf } from "../../core/errors.ts";
import { asObject, asObjects, asString, isTooDeep, type JsonObject } from "../../core/json.ts";
import { redact } from "../../core/secrets.ts";
import { clip, oneLine } from "../../core/text.ts";
import type { ToolContext } from "../../core/tool.ts";
import { flawIn } from "../../tools/json-schema.ts";
import type { Launch } from "./launch.ts";
import type { ListedTool, Listing } from "./listing.ts";
import { outputOf } from "./output.ts";
import { type Link, linkTo, type ServerHost } from "./transports.ts";

export interface Connection {
  isOpen(): boolean;
  list(): Promise<Listing>;
  call(tool: ListedTool, args: JsonObject, context: ToolContext): Promise<string>;
  close(): Promise<void>;
}

export interface Failure {
  fault: string;
  /** It used up all the time that it had. */
  isStuck: boolean;
}

const LONGEST_DESCRIPTION = 2000;
const LONGEST_INSTRUCTIONS = 2000;
const MOST_PAGES = 20;
/** The client's own check refuses the whole list for one bad tool. */
const PAGE = v.looseObject({ tools: v.array(v.unknown()), nextCursor: v.nullish(v.string()) });

/** Starts or reaches a server and lists its tools, all within `startup_seconds`. */
export async function connect(
  launch: Launch,
  host: ServerHost,
  stopped: AbortSignal,
  onChanged: () => void,
): Promise<{ connection: Connection; listing: Listing } | Failure> {
  const { signal, abort, unlink } = linkSignals(stopped);
  const timer = after(launch.startup_seconds * 1000, abort);
  let link: Link | undefined;

  async function open(mode: "legacy" | "auto"): Promise<Connection> {
    await link?.drop();
    const client = new Client(
      { name: manifest.name, version: manifest.version },
      { versionNegotiation: { mode }, listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } } },
    );
    link = await linkTo(launch, host);
    await abortable(client.connect(link.transport, { timeout: launch.startup_seconds * 2000 }), signal);
    return connectionOver(client, link, launch, host);
  }

  try {
    // The older greeting comes first, because some servers exit or fall silent at any other.
    const connection = await open("legacy").catch((error) => {
      if (error instanceof ProtocolError || statusOf(error) === 400) return open("auto");
      throw error;
    });
    return { connection, listing: await abortable(connection.list(), signal) };
  } catch (error) {
    await link?.drop();
    const cause = signal.aborted
      ? `it did not answer within ${launch.startup_seconds} s (startup_seconds)`
      : causeOf(error, host);
    return {
      fault: [cause, link?.lastWords()].filter(Boolean).join(": "),
      isStuck: signal.aborted && !stopped.aborted,
    };
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

const statusOf = (error: unknown): number | undefined => (error instanceof SdkHttpError ? error.status : undefined);

function causeOf(error: unknown, { secrets }: ServerHost): string {
  const status = statusOf(error);
  const said = oneLine(redact(messageOf(error), secrets).replace(/^Error POSTing to endpoint:/, ""), 300).trim();
  if (!status) return said;
  const answer = `it answered HTTP ${status}${said && ` (${said})`}.`;
  if (status === 401 || status === 403)
    return `${answer} It wants a valid token: set Authorization under its headers. Signing in with a browser is not supported.`;
  if (status === 404 || status === 405)
    return `${answer} Check its url. A server with only the old SSE transport is not supported: use its Streamable HTTP address, which often ends in /mcp, or run it as a command.`;
  return answer;
}

function connectionOver(client: Client, link: Link, launch: Launch, host: ServerHost): Connection {
  let isOpen = true;
  client.onclose = () => {
    isOpen = false;
  };
  async function close(): Promise<void> {
    isOpen = false;
    await client.close().catch(() => {});
  }
  return {
    isOpen: () => isOpen,
    close,
    list: () => list(client, launch, host),
    async call(tool, args, context) {
      const options = {
        signal: context.signal,
        timeout: launch.timeout_seconds * 1000,
        toolDefinition: tool as McpTool,
      };
      const result = await client.callTool({ name: tool.name, arguments: args }, options).catch((error) => {
        if (error instanceof ProtocolError || context.signal.aborted) throw error;
        if (!isOpen)
          throw new Error(
            `The server stopped during the call, which may have taken effect. The next call starts it again. ${link.lastWords()}`.trim(),
          );
        // A remote server that was restarted has forgotten our session. Closing makes the next call connect afresh.
        if (launch.url) void close();
        throw new Error(
          statusOf(error) === 404
            ? "The server has ended its session, so the call did not run. The next call connects again."
            : `The call to the server failed: ${causeOf(error, host)}`,
        );
      });
      return outputOf(result, context);
    },
  };
}

async function list(client: Client, launch: Launch, { secrets }: ServerHost): Promise<Listing> {
  const listed = new Map<string, JsonObject>();
  let cursor: string | null | undefined;
  for (let page = 0; client.getServerCapabilities()?.tools && page < MOST_PAGES && (!page || cursor); page++) {
    const request = { method: "tools/list", params: cursor ? { cursor } : {} };
    const answer = await client.request(request, PAGE, { timeout: launch.startup_seconds * 1000 });
    for (const tool of asObjects(answer.tools)) listed.set(asString(tool.name), tool);
    cursor = answer.nextCursor;
  }
  const tools: ListedTool[] = [];
  const flaws: string[] = [];
  // In name order, so that the prompt cache holds whatever order the server lists them in.
  for (const [name, { description, inputSchema, execution }] of [...listed].sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (!name || asObject(execution).taskSupport === "required") continue;
    const schema = inputSchema ?? {};
    const flaw = isTooDeep(schema) ? "it is nested too deeply" : flawIn(schema);
    if (flaw) flaws.push(oneLine(redact(`${name} is left out, as its schema cannot be used: ${flaw}`, secrets), 300));
    else
      tools.push({
        name,
        description: clip(redact(asString(description), secrets), LONGEST_DESCRIPTION),
        inputSchema: redact(asObject(schema), secrets),
      });
  }
  const instructions = clip(redact(client.getInstructions() ?? "", secrets).trim(), LONGEST_INSTRUCTIONS);
  return { time: Date.now(), tools, instructions, flaws };
}
