/** What a prompt means: a slash command, a skill, or a message for the model. */

import type { AvailableCommand, ContentBlock, StopReason } from "@agentclientprotocol/sdk";
import { noSuchCommand, parseCommand, REPORT_COMMANDS, type ReportCommand } from "../commands/slash.ts";
import { AgentError, type EarlyStop } from "../core/errors.ts";
import { codeBlock } from "../core/format.ts";
import { type SkillCommand, skillCommands } from "../features/skills/commands.ts";
import type { Caller } from "../turn/caller.ts";
import type { Question } from "../turn/message.ts";
import { runTurn } from "../turn/turn.ts";
import { questionOf } from "./content.ts";
import type { Updates } from "./updates.ts";

const STOP_REASONS: Record<EarlyStop, StopReason> = { cut_off: "max_tokens", refused: "refusal" };

const COMMANDS = new Map<string, ReportCommand>(
  Object.entries({
    ...REPORT_COMMANDS,
    diff: {
      about: "show what the agent has changed",
      report: async (caller: Caller) => (await import("../features/checkpoints/diff.ts")).showDiff(caller),
    },
    memory: {
      about: "show the memory blocks",
      report: async (caller: Caller) => (await import("../features/memory/command.ts")).showMemory(caller),
    },
  }),
);

/** The skills whose names no command has. A broken config gives none, and the next turn reports it. */
const skillsOf = async (caller: Caller): Promise<SkillCommand[]> =>
  (await skillCommands(caller).catch(() => [])).filter(({ name }) => !COMMANDS.has(name));

export const availableCommands = async (caller: Caller): Promise<AvailableCommand[]> => [
  ...[...COMMANDS].map(([name, { about, takes }]) => ({
    name,
    description: about,
    input: takes ? { hint: takes } : undefined,
  })),
  ...(await skillsOf(caller)).map(({ name, description }) => ({ name, description, input: { hint: "[TEXT]" } })),
];

/** Runs a prompt to its end. A failure is thrown. */
export async function runPrompt(caller: Caller, blocks: ContentBlock[], updates: Updates): Promise<StopReason> {
  const question = questionOf(blocks);
  const typed = blocks[0]?.type === "text" ? blocks[0].text.trim() : "";
  const { name, argument } = parseCommand(typed && question.text.trim());
  if (!name) return ask(caller, question, updates);
  const command = COMMANDS.get(name.toLowerCase());
  if (command) {
    // Only the typed words count, as some editors attach the open file to every prompt.
    if (!command.takes && parseCommand(typed).argument)
      throw new AgentError("usage", `/${name} takes no words after it here. Send it alone.`);
    const { text } = await command.report(caller, argument);
    // Tables and patches would not survive as Markdown.
    updates.say(text.includes("\n") ? codeBlock(text) : text || "There is nothing to show.");
    return "end_turn";
  }
  const skills = await skillsOf(caller);
  const skill = skills.find((each) => each.name === name.toLowerCase());
  const names = [...COMMANDS.keys(), ...skills.map((each) => each.name)];
  const complaint = !skill && noSuchCommand(name, names, "Type / to see the commands.");
  if (complaint) throw new AgentError("usage", complaint);
  return ask(caller, { ...question, ...skill?.expand(argument) }, updates);
}

async function ask({ runtime, options, front }: Caller, question: Question, updates: Updates): Promise<StopReason> {
  const { error } = await runTurn(runtime, question, options, front);
  if (!error) return "end_turn";
  if (error.kind !== "limit" && !error.stop) throw new AgentError(error.kind, error.message);
  // A stop reason has no room for the remedy.
  updates.say(error.message);
  return error.stop ? STOP_REASONS[error.stop] : "max_turn_requests";
}
