import type { Command } from "commander";
import { AgentError } from "../core/errors.ts";
import { exitCodeOf } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";
import { notACommand } from "./usage-error.ts";

/** `agent chat`. */
export async function chat(words: string[], flags: Flags, program: Command): Promise<void> {
  if (words[0] !== undefined && program.args[0] !== "chat") throw notACommand(words[0], program);
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw new AgentError("usage", 'The chat needs a terminal. In a script or a pipe, use: agent ask "your question"');
  }
  const { openChat } = await import("../chat/open.ts");
  await withCaller(flags, async (caller) => {
    await openChat(caller, flags.file ?? [], words.join(" ").trim());
    if (caller.front.signal.aborted) process.exitCode = exitCodeOf({ status: "interrupted" }, caller.front.signal);
  });
}
