import type { Delta } from "../core/model.ts";
import type { Usage } from "../core/usage.ts";
import type { Refusals } from "../store/refusals.ts";
import type { Connections } from "./connections.ts";

/** What the caller gives to one request for a reply, and what it hears back. */
export interface Exchange {
  connections: Connections;
  signal: AbortSignal;
  onDelta(delta: Delta): void;
  /** The deltas so far are void, and another try follows. */
  onRetry(notice: string): void;
  /** The request tests what the server will take, so a failure is its answer. */
  isTrial?: boolean;
  refusals?: Refusals;
  /** The reply was made without the thinking level, which the server refused in these words. */
  onNoThinking?(cause: string): void;
  /** A request was paid for that the usage of the reply does not count. */
  onSpent?(usage: Usage): void;
}
