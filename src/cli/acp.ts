import { serve } from "../acp/serve.ts";
import { stopOnSignals } from "./exit.ts";
import type { Flags } from "./flags.ts";

/** `agent acp`. */
export async function acp(flags: Flags): Promise<void> {
  const signal = stopOnSignals();
  await serve(flags, signal);
  if (signal.aborted) process.exitCode = signal.reason;
}
