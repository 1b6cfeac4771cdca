/** Turns a mistake on the command line into a message that says what to do. */
import type { Command, CommanderError } from "commander";
import { AgentError } from "../core/errors.ts";
import { nearMiss } from "../core/spelling.ts";
import { defaultCommands } from "./definitions/add.ts";

const fullName = (command: Command): string =>
  command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();

/** A word that names no command of a group falls to the default command, which must not take it as an argument. */
export function notACommand(word: string, group: Command): AgentError {
  const names = group
    .createHelp()
    .visibleCommands(group)
    .map((command) => command.name());
  if (names.includes(word))
    return new AgentError("usage", `Options go after the command: ${fullName(group)} ${word} [options]`);
  const meant = nearMiss(word, names);
  const otherwise = group.parent
    ? `Use: ${fullName(group)} ${names.join("|")}`
    : 'To ask something, use: agent ask "your question"';
  return new AgentError("usage", `"${word}" is not a command. ${meant ? `Did you mean "${meant}"?` : otherwise}`);
}

/** Commander's error, with the help page of the command that the arguments name. */
export function usageError({ code, message }: CommanderError, program: Command, args: string[]): AgentError {
  let command = program;
  for (const word of args) {
    const named = command.commands.find((each) => each.name() === word);
    if (!named) break;
    command = named;
  }
  const [stray] = (code === "commander.excessArguments" && defaultCommands.get(command)?.args) || [];
  if (stray !== undefined) return notACommand(stray, command);
  return new AgentError("usage", `${message.replace(/^error: /, "")}\nSee: ${fullName(command)} --help`);
}
