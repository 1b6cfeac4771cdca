import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addBackgroundCommands } from "./definitions/background.ts";
import { addConversationCommands } from "./definitions/conversation.ts";
import { addSetupCommands } from "./definitions/setup.ts";
import { addStoredCommands } from "./definitions/stored.ts";
import { addSubAgentCommands } from "./definitions/sub-agents.ts";
import { addTurnCommands } from "./definitions/turns.ts";

/** Every command, with its options and its help. */
export function buildProgram(): Command {
  const program = new Command("agent")
    .description("A terminal AI agent with one conversation that the chat, scripts and background jobs all share.")
    .version(manifest.version)
    .exitOverride()
    .configureOutput({ outputError() {} });
  addTurnCommands(program);
  addConversationCommands(program);
  addStoredCommands(program);
  addSubAgentCommands(program);
  addBackgroundCommands(program);
  addSetupCommands(program);
  return program;
}

/** Runs the command that the arguments name. A mistake in them is thrown as a usage error. */
export async function runProgram(program: Command, args: string[]): Promise<void> {
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    // Commander also throws after it has printed the help or the version.
    if (/^commander\.(help|version)/.test(error.code)) process.exitCode = error.exitCode && 2;
    else throw (await import("./usage-error.ts")).usageError(error, program, args);
  }
}
