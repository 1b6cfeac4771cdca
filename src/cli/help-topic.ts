import type { Command } from "commander";
import { notACommand } from "./usage-error.ts";

/** The command that `help` is asked about, if it is. Commander reads only one word after `help`, and checks none. */
export function helpTopic(program: Command, args: string[]): Command | undefined {
  let command = program;
  let isAsked = false;
  for (const word of args) {
    if (!command.commands.length || word.startsWith("-")) break;
    const named = command.commands.find((each) => each.name() === word);
    if (named) command = named;
    else if (word === "help") isAsked = true;
    else if (isAsked) throw notACommand(word, command);
    else break;
  }
  return isAsked ? command : undefined;
}
