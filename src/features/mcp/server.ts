/** One configured server. It is started only when a tool is called, or when its list of tools is not known. */
import { join } from "node:path";
import { abortable } from "../../core/abort.ts";
import type { JsonObject } from "../../core/json.ts";
import { fingerprint } from "../../core/text.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { Connection } from "./connection.ts";
import type { Launch } from "./launch.ts";
import type { ServerHost } from "./link.ts";
import { faulty, forget, isFresh, type Listing, recall, remember } from "./listing.ts";

export interface Server {
  /** `mustConnect` asks the server itself, whatever is remembered. */
  listing(mustConnect: boolean): Promise<Listing>;
  call(tool: string, args: JsonObject, context: ToolContext): Promise<string>;
  close(): Promise<void>;
}

export function newServer(launch: Launch, host: ServerHost): Server {
  const file = join(host.paths.state, "mcp", `${fingerprint(JSON.stringify(launch))}.json`);
  const stopping = new AbortController();
  let known = recall(file);
  let connection: Connection | undefined;
  let renewing: Promise<void> | undefined;
  let hasChanged = false;

  async function learn(): Promise<void> {
    const listing = connection?.isOpen() ? await connection.list().catch(() => connection?.close()) : undefined;
    if (listing) return keep(listing);
    const { connect } = await import("./connect.ts");
    if (stopping.signal.aborted) return;
    const outcome = await connect(launch, host, stopping.signal, onChanged);
    if ("connection" in outcome) {
      connection = outcome.connection;
      return keep(outcome.listing);
    }
    if (outcome.isStuck) return keep(faulty(outcome.fault));
    // A quick failure is not stored: it is cheap to try again, and its cause may be mended by then.
    known = faulty(outcome.fault);
    if (!stopping.signal.aborted) forget(file);
  }

  function keep(listing: Listing): void {
    known = listing;
    remember(file, listing, host.secrets);
  }

  /** Connects if need be, and fetches the list. Callers that ask at the same time share one attempt. */
  function renew(): Promise<void> {
    renewing ??= (async () => {
      hasChanged = false;
      await learn();
      // The list may have changed while it was on its way.
      if (hasChanged && connection?.isOpen()) {
        hasChanged = false;
        await learn();
      }
    })().finally(() => {
      renewing = undefined;
    });
    return renewing;
  }

  /** The new list is not needed before the next turn. If none comes, `close` fetches it for the next process. */
  function onChanged(): void {
    hasChanged = true;
    forget(file);
  }

  return {
    async listing(mustConnect) {
      if (!isFresh(known)) known = recall(file);
      if (mustConnect || hasChanged || !isFresh(known)) await renew();
      return known;
    },
    async call(name, args, context) {
      if (renewing || !connection?.isOpen()) await abortable(renew(), context.signal);
      if (stopping.signal.aborted)
        throw new Error("The server was stopped because its settings changed. It can be used again in the next turn.");
      if (known.fault || !connection) throw new Error(`The server could not be started: ${known.fault}`);
      const tool = known.tools.find((each) => each.name === name);
      if (!tool) throw new Error("The server no longer has this tool.");
      return connection.call(tool, args, context);
    },
    async close() {
      stopping.abort();
      await (hasChanged && connection?.isOpen() ? renew() : renewing);
      await connection?.close();
    },
  };
}
