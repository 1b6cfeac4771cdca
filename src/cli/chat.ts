import type { Command } from "commander";
import { AgentError } from "../core/errors.ts";
import { nearMiss } from "../core/spelling.ts";
import { exitCodeOf } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";

/** The chat is the default command, so it also gets a misspelt command. That must not be sent as a message. */
function strayWord(stray: string, program: Command): AgentError {
  const commands = program
    .createHelp()
    .visibleCommands(program)
    .map((command) => command.name());
  if (commands.includes(stray))
    return new AgentError("usage", `Options go after the command: agent ${stray} [options]`);
  const meant = nearMiss(stray, commands);
  return new AgentError(
    "usage",
    `"${stray}" is not a command. ${meant ? `Did you mean "${meant}"?` : 'To ask something, use: agent ask "your question"'}`,
  );
}

/** `agent chat`. */
export async function chat(words: string[], flags: Flags, program: Command): Promise<void> {
  if (words[0] !== undefined && program.args[0] !== "chat") throw strayWord(words[0], program);
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw new AgentError("usage", 'The chat needs a terminal. In a script or a pipe, use: agent ask "your question"');
  }
  const { openChat } = await import("../chat/open.ts");
  await withCaller(flags, async (caller) => {
    await openChat(caller, flags.file ?? [], words.join(" ").trim());
    if (caller.front.signal.aborted) process.exitCode = exitCodeOf({ status: "interrupted" }, caller.front.signal);
  });
}
