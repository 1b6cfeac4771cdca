import { AgentError } from "../core/errors.ts";
import { nearMiss } from "../core/spelling.ts";
import { exitCodeOf } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";

/** `agent chat`. Being the default command, it also gets the words that name no other. */
export async function chat(flags: Flags, [stray]: string[], commands: string[]): Promise<void> {
  if (stray !== undefined) {
    if (commands.includes(stray))
      throw new AgentError("usage", `Options go after the command: agent ${stray} [options]`);
    const meant = nearMiss(stray, commands);
    throw new AgentError(
      "usage",
      `"${stray}" is not a command. ${meant ? `Did you mean "${meant}"?` : 'To ask something, use: agent ask "your question"'}`,
    );
  }
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw new AgentError("usage", 'The chat needs a terminal. In a script or a pipe, use: agent ask "your question"');
  }
  const { openChat } = await import("../chat/open.ts");
  await withCaller(flags, async (caller) => {
    await openChat(caller, flags.file ?? []);
    if (caller.front.signal.aborted) process.exitCode = exitCodeOf({ status: "interrupted" }, caller.front.signal);
  });
}
