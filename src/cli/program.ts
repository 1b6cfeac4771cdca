import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addBackgroundCommands } from "./definitions/background.ts";
import { addConversationCommands } from "./definitions/conversation.ts";
import { addSetupCommands } from "./definitions/setup.ts";
import { addStoredCommands } from "./definitions/stored.ts";
import { addSubAgentCommands } from "./definitions/sub-agents.ts";
import { addTurnCommands } from "./definitions/turns.ts";

const GROUPS = [
  addTurnCommands,
  addConversationCommands,
  addStoredCommands,
  addSubAgentCommands,
  addBackgroundCommands,
  addSetupCommands,
];

/** The commands, with their options and help. Declaring them takes time, so it stops once the wanted one is there. */
export function buildProgram(wanted: string | undefined): Command {
  const program = new Command("agent")
    .description("A terminal AI agent with one conversation that the chat, scripts and background jobs all share.")
    .version(manifest.version)
    .exitOverride()
    .configureOutput({ outputError() {} });
  for (const addCommands of GROUPS) {
    addCommands(program);
    if (program.commands.some((command) => command.name() === wanted)) break;
  }
  return program;
}

/** Runs the command that the arguments name. A mistake in them is thrown as a usage error. */
export async function runProgram(program: Command, args: string[]): Promise<void> {
  try {
    if (args.includes("help")) (await import("./help-topic.ts")).helpTopic(program, args)?.help();
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    // Commander also throws after it has printed the help or the version.
    if (/^commander\.(help|version)/.test(error.code)) process.exitCode = error.exitCode && 2;
    else throw (await import("./usage-error.ts")).usageError(error, program, args);
  }
}
