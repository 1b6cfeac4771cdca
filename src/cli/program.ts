import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addBackgroundCommands } from "./definitions/background.ts";
import { addConversationCommands } from "./definitions/conversation.ts";
import { addSetupCommands } from "./definitions/setup.ts";
import { addStoredCommands } from "./definitions/stored.ts";
import { addSubAgentCommands } from "./definitions/sub-agents.ts";
import { addTurnCommands } from "./definitions/turns.ts";

/** The whole command line. Errors are thrown, for the caller to turn into an exit code. */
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
