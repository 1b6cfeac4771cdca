/** What the two ways to reach an MCP server have in common. */
import type { Transport } from "@modelcontextprotocol/client";
import type { HttpClient } from "../../core/http.ts";
import type { Environment } from "../../core/tool.ts";
import type { Paths } from "../../store/paths.ts";

/** What a server needs of the process that uses it. */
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
  /** Ends the link at once. Closing the transport instead gives a local server time to clean up. */
  drop(): Promise<void>;
}
