import type { ErrorKind } from "../core/errors.ts";
import type { TurnResult } from "../core/events.ts";

const BY_KIND: Record<ErrorKind, number> = { failed: 1, storage: 1, usage: 2, limit: 4, busy: 75, interrupted: 130 };
const BY_SIGNAL = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/** The exit code for how a command ended. `signal` is the one from `stopOnSignals`. */
export function exitCodeOf({ status, error }: Pick<TurnResult, "status" | "error">, signal?: AbortSignal): number {
  if (status === "awaiting_approval") return 3;
  if (status === "interrupted" && typeof signal?.reason === "number") return signal.reason;
  return error ? BY_KIND[error.kind] : 0;
}

/**
 * A signal that aborts, with the exit code as its reason, when the process is told to stop.
 * A second Ctrl-C ends it at once.
 */
export function stopOnSignals(): AbortSignal {
  const controller = new AbortController();
  for (const [name, code] of Object.entries(BY_SIGNAL)) {
    process.on(name, () =>
      controller.signal.aborted && name === "SIGINT" ? process.exit(code) : controller.abort(code),
    );
  }
  return controller.signal;
}
