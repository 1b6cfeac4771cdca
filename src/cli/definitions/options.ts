/** The options that several commands share. The name of a value, such as `<session>`, decides what Tab offers for it. */
import type { Command } from "commander";
import { THINKING_CHOICES } from "../../core/thinking.ts";

export type AddsOptions = (command: Command) => Command;

/** Gathers the values of an option that can be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const session: AddsOptions = (command) =>
  command.option("-s, --session <session>", `the session to use (default: the project's own, or else "default")`);

export const onlySession: AddsOptions = (command) =>
  command.option("-s, --session <session>", "only this session (default: all of them)");

export const json: AddsOptions = (command) => command.option("--json", "print JSON");

export const model: AddsOptions = (command) =>
  command.option("-m, --model <provider/model>", 'the model to use; "demo" needs no key');

export const memory: AddsOptions = (command) =>
  command.option("--memory <scope>", 'use the memory that is kept under this name (default: "agent")');

export const yes: AddsOptions = (command) =>
  command.option("-y, --yes", "approve every call that would ask; deny rules still apply");

export const events: AddsOptions = (command) =>
  command
    .option("--json", "print each event as a line of JSON")
    .option("-q, --quiet", "do not show progress on stderr");

/** How the model works, and what it may do. */
export const behaviour: AddsOptions = (command) =>
  memory(model(command))
    .option("-t, --thinking <level>", `how much the model thinks: ${THINKING_CHOICES.join(", ")}`)
    .option("--system <text>", "add this text to the system prompt")
    .option("--read-only", "change nothing: offer only tools that read, and run commands in a read-only sandbox")
    .option("--auto", "change files in the working folder and run sandboxed commands without asking")
    .option("--allow <rule>", 'do not ask about calls that match, such as "shell(npm test*)"; repeatable', collect)
    .option("--no-tools", "give the model no tools")
    .option("--max-steps <n>", "stop a turn after this many rounds of tool calls");

/** All that the chat and `ask` have in common. */
export const turn: AddsOptions = (command) =>
  yes(behaviour(session(command)))
    .option("--no-history", "neither read nor save the conversation")
    .option("-f, --file <file>", "attach a file, such as text or an image; repeatable", collect);
