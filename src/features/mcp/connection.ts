/** A live connection to one server, through the client library. */
import {
  Client,
  type Tool as McpTool,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import manifest from "../../../package.json" with { type: "json" };
import { codeOf, messageOf } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import { redact } from "../../core/secrets.ts";
import { oneLine } from "../../core/text.ts";
import type { ToolContext } from "../../core/tool.ts";
import { diagnoseNetwork } from "../../providers/explain.ts";
import { fetchListing } from "./fetch-listing.ts";
import type { Launch } from "./launch.ts";
import type { Link, ServerHost } from "./link.ts";
import type { ListedTool, Listing } from "./listing.ts";
import { outputOf } from "./output.ts";

export interface Connection {
  isOpen(): boolean;
  list(): Promise<Listing>;
  call(tool: ListedTool, args: JsonObject, context: ToolContext): Promise<string>;
  close(): Promise<void>;
}

interface Greeting {
  /** "legacy" is the `initialize` request. "auto" also finds a server that speaks only a newer version. */
  mode: "legacy" | "auto";
  /** Called when the server says that its tools have changed. */
  onChanged(): void;
}

const statusOf = (error: unknown): number | undefined => (error instanceof SdkHttpError ? error.status : undefined);

/** True if the server is there, but did not understand how it was greeted. */
export const isRefusedGreeting = (error: unknown): boolean => error instanceof ProtocolError || statusOf(error) === 400;

/** Why a request failed, with the remedy where one is known. */
export function causeOf(error: unknown, { secrets }: ServerHost): string {
  if (codeOf(error) && !(error instanceof SdkError)) return `${redact(diagnoseNetwork(error).detail, secrets)}.`;
  const status = statusOf(error);
  const said = oneLine(redact(messageOf(error), secrets).replace(/^Error POSTing to endpoint:/, ""), 300);
  if (!status) return said;
  const answer = `it answered HTTP ${status}${said && ` (${said})`}.`;
  if (status === 401 || status === 403)
    return `${answer} It wants a valid token: set Authorization under its headers. Signing in with a browser is not supported.`;
  if (status === 404 || status === 405)
    return `${answer} Check its url. A server with only the old SSE transport is not supported: use its Streamable HTTP address, which often ends in /mcp, or run it as a command.`;
  return answer;
}

/** Greets the server at the other end of a link. */
export async function greet(
  link: Link,
  launch: Launch,
  host: ServerHost,
  { mode, onChanged }: Greeting,
): Promise<Connection> {
  const startupMs = launch.startup_seconds * 1000;
  const client = new Client(
    { name: manifest.name, version: manifest.version },
    { versionNegotiation: { mode }, listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } } },
  );
  // The caller keeps the time. The client's own limit only has to come later.
  await client.connect(link.transport, { timeout: 2 * startupMs });
  let isOpen = true;
  client.onclose = () => {
    isOpen = false;
  };

  async function close(): Promise<void> {
    isOpen = false;
    await client.close().catch(() => {});
  }

  /** What the model is told of a call that got no answer. */
  function explain(error: unknown): string {
    if (!isOpen)
      return `The server stopped during the call, which may have taken effect. The next call starts it again. ${link.lastWords()}`.trim();
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
      return `The server did not answer within ${launch.timeout_seconds} s (timeout_seconds). The call may have taken effect.`;
    return statusOf(error) === 404
      ? "The server has ended its session, so the call did not run. The next call connects again."
      : `The call to the server failed: ${causeOf(error, host)}`;
  }

  return {
    isOpen: () => isOpen,
    close,
    list: () => fetchListing(client, startupMs, host.secrets),
    async call(tool, args, context) {
      const options = {
        signal: context.signal,
        timeout: launch.timeout_seconds * 1000,
        toolDefinition: tool as McpTool,
      };
      const result = await client.callTool({ name: tool.name, arguments: args }, options).catch((error) => {
        if (error instanceof ProtocolError || context.signal.aborted) throw error;
        const failure = new Error(explain(error));
        // A remote server that was restarted has forgotten our session. Closing makes the next call connect afresh.
        if (launch.url) void close();
        throw failure;
      });
      return outputOf(result, context);
    },
  };
}
