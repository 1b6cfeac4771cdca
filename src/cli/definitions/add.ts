/** How a command is declared. Its action imports the code that does the work, so that `--help` loads none of it. */
import type { Command } from "commander";
import type { Caller, Report } from "../../turn/caller.ts";
import type { Flags } from "../flags.ts";
import type { AddsOptions } from "./options.ts";

/** For each group of commands, the one that runs when none is named. Commander does not tell. */
export const defaultCommands = new Map<Command, Command>();

const withOptions = (command: Command, options: AddsOptions[]): Command =>
  options.reduce((built, add) => add(built), command).option("--config <file>", "use this config file");

/** Adds a command with the given options and `--config`. */
export const add = (parent: Command, usage: string, description: string, ...options: AddsOptions[]): Command =>
  withOptions(parent.command(usage).description(description), options);

/** Like `add`, for the command that runs when none is named. */
export function addDefault(parent: Command, usage: string, description: string, ...options: AddsOptions[]): Command {
  const command = parent.command(usage, { isDefault: true }).description(`${description} (default)`);
  defaultCommands.set(parent, command);
  return withOptions(command, options);
}

/** The action of a command that prints a report. */
export const printsReport = (report: (caller: Caller, words: string[], flags: Flags) => Promise<Report>) =>
  async function (this: Command): Promise<void> {
    const { runAsReport } = await import("../run.ts");
    await runAsReport(this.opts(), (caller) => report(caller, this.args, this.opts()));
  };
