/** Starts or reaches a server. The client library is slow to load, so it loads while a local server starts. */
import { abortable, after, linkSignals } from "../../core/abort.ts";
import type { Connection } from "./connection.ts";
import type { Launch } from "./launch.ts";
import type { Link, ServerHost } from "./link.ts";
import type { Listing } from "./listing.ts";

interface Failure {
  fault: string;
  /** It used up all the time that it had. */
  isStuck: boolean;
}

const clientCode = (): Promise<typeof import("./connection.ts")> => import("./connection.ts");

async function linkTo(launch: Launch, host: ServerHost): Promise<Link> {
  if (launch.url !== undefined)
    return (await import("./http-link.ts")).httpLink(launch.url, launch.headers, await host.connections());
  const server = await (await import("./server-process.ts")).startServer(launch, host);
  return (await import("./stdio-link.ts")).stdioLink(server, host.secrets);
}

/** Connects and lists the server's tools, all within `startup_seconds`. */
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
    link = await linkTo(launch, host);
    return abortable((await clientCode()).greet(link, launch, host, { mode, onChanged }), signal);
  }

  try {
    // The older greeting comes first, because some servers exit or fall silent at any other.
    const connection = await open("legacy").catch(async (error) => {
      if ((await clientCode()).isRefusedGreeting(error)) return open("auto");
      throw error;
    });
    return { connection, listing: await abortable(connection.list(), signal) };
  } catch (error) {
    await link?.drop();
    const cause = signal.aborted
      ? `it did not answer within ${launch.startup_seconds} s (startup_seconds)`
      : (await clientCode()).causeOf(error, host);
    return {
      fault: [cause, link?.lastWords()].filter(Boolean).join(": "),
      isStuck: signal.aborted && !stopped.aborted,
    };
  } finally {
    clearTimeout(timer);
    unlink();
  }
}
