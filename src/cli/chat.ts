import { AgentError } from "../core/errors.ts";
import { exitCodeOf } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";

/** `agent chat`. */
export async function chat(flags: Flags): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw new AgentError("usage", 'The chat needs a terminal. In a script or a pipe, use: agent ask "your question"');
  }
  const { openChat } = await import("../chat/open.ts");
  await withCaller(flags, async (caller) => {
    await openChat(caller, flags.file ?? []);
    if (caller.front.signal.aborted) process.exitCode = exitCodeOf({ status: "interrupted" }, caller.front.signal);
  });
}
