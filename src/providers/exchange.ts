import type { Delta } from "../core/model.ts";
import type { Diagnosis } from "../core/provider-error.ts";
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
  /** The request only tests what the server will take, so a status 500 counts as a refusal and is not retried. */
  isTrial?: boolean;
  /** True for a failure that the caller answers with a changed request, so that repeating this one would be a waste. */
  handles?(diagnosis: Diagnosis): boolean;
  refusals?: Refusals;
  /** The reply was made without the thinking level, which the server refused in these words. */
  onNoThinking?(cause: string): void;
  /** Reports the usage of a reply that was paid for but is not the one returned. */
  onSpent?(usage: Usage): void;
}
