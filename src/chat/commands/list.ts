/** The slash commands. Those with a twin in the CLI call the same function, loaded when it is needed. */

import { REPORT_COMMANDS, type ReportCommand } from "../../commands/slash.ts";
import { AgentError } from "../../core/errors.ts";
import { MODES } from "../../core/mode.ts";
import { inert, oneLine } from "../../core/text.ts";
import { THINKING_CHOICES } from "../../core/thinking.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { refreshStatus } from "../status.ts";
import { sendMessage } from "../tasks/send-message.ts";
import { enqueue, queuePause } from "../tasks/work.ts";
import { printNotice, printPrompt, printText } from "../transcript/print.ts";
import { chooseMode } from "./mode.ts";
import { configReport, memoryReport, switchSession } from "./reports.ts";
import { refreshSkills } from "./skills.ts";
import { chooseThinking } from "./thinking.ts";

interface Command {
  about: string;
  takes?: string;
  /** Words to complete its argument with. */
  choices?: readonly string[];
  run(chat: Chat, argument: string, typed: string): unknown;
}

type Reporter = (caller: Caller, argument: string, chat: Chat) => Promise<Report>;

/** A command that waits for the running turn, and then prints a report. */
const reporting =
  (reporter: Reporter): Command["run"] =>
  (chat, argument, typed) =>
    enqueue(chat, {
      typed,
      async run(caller) {
        printPrompt(chat, typed);
        const { text, changesContext } = await reporter(caller, argument, chat);
        printText(chat, text);
        if (changesContext)
          chat.act.updateStatus({
            tokens: (await (await import("../../commands/context.ts")).showContext(caller)).data.tokens,
          });
        await refreshStatus(chat);
      },
    });

/** A command that editors have too. */
const shared = ({ report, ...words }: ReportCommand): Command => ({ ...words, run: reporting(report) });

/** A command that waits for the running turn, and then works on the conversation that the log holds. */
const needingHistory =
  (action: (chat: Chat, caller: Caller, argument: string) => Promise<void>): Command["run"] =>
  (chat, argument, typed) => {
    if (chat.caller.options.history === false)
      throw new AgentError("usage", "This chat keeps no history. Open one without --no-history.");
    enqueue(chat, { typed, run: (caller) => action(chat, caller, argument) });
  };

async function exportChat(chat: Chat, caller: Caller, argument: string): Promise<void> {
  const { exportToFile } = await import("../../features/export/command.ts");
  // People quote a name with spaces, as they would in a shell.
  printNotice(chat, (await exportToFile(caller, argument.replace(/^(["'])(.*)\1$/, "$2"))).text);
}

async function copyAnswer(chat: Chat): Promise<void> {
  if (!chat.state.lastAnswer) throw new AgentError("usage", "There is no answer to copy yet.");
  await (await import("../terminal/clipboard.ts")).copyToClipboard(chat.state.lastAnswer, chat.caller.runtime.env);
  printNotice(chat, "Sent the last answer to the clipboard.");
}

const ABOUT_CHARACTERS = 40;

async function help(chat: Chat): Promise<void> {
  await refreshSkills(chat);
  (await import("./help.ts")).printHelp(chat, commandsOf(chat));
}

/** In the order in which /help and completion list them. */
export const COMMANDS: Record<string, Command> = {
  help: { about: "commands and keys", run: help },
  model: {
    takes: "[NAME]",
    about: "choose the model for this chat",
    run: async (chat, argument) => (await import("./model.ts")).chooseModel(chat, argument),
  },
  mode: { takes: "[read|ask|auto]", about: "choose what may run without asking", choices: MODES, run: chooseMode },
  thinking: {
    takes: "LEVEL [TEXT]",
    about: "set the level; with text, for that turn only",
    choices: [...THINKING_CHOICES],
    run: chooseThinking,
  },
  new: shared(REPORT_COMMANDS.new),
  undo: shared(REPORT_COMMANDS.undo),
  redo: shared(REPORT_COMMANDS.redo),
  diff: {
    about: "show what the agent has changed",
    takes: "[FILE]",
    run: (chat, part, typed) =>
      enqueue(chat, {
        typed,
        async run(caller) {
          printPrompt(chat, typed);
          await (await import("./diff.ts")).printChanges(chat, caller, part);
        },
      }),
  },
  compact: shared(REPORT_COMMANDS.compact),
  context: shared(REPORT_COMMANDS.context),
  usage: shared(REPORT_COMMANDS.usage),
  memory: {
    takes: "[edit]",
    about: "show or edit the memory blocks",
    choices: ["show", "edit"],
    run: reporting(memoryReport),
  },
  resume: {
    about: "find an earlier conversation",
    run: needingHistory(async (chat, caller) => (await import("./resume.ts")).resume(chat, caller)),
  },
  back: {
    about: "go back to a message and say it differently",
    run: needingHistory(async (chat, caller) => (await import("./go-back.ts")).goBack(chat, caller)),
  },
  session: { takes: "[NAME | fork NAME]", about: "switch to another conversation", run: reporting(switchSession) },
  agents: shared(REPORT_COMMANDS.agents),
  jobs: shared(REPORT_COMMANDS.jobs),
  processes: shared(REPORT_COMMANDS.processes),
  inbox: shared(REPORT_COMMANDS.inbox),
  pending: { about: "answer the approval that a turn waits for", run: queuePause },
  mcp: shared(REPORT_COMMANDS.mcp),
  config: {
    takes: "[show]",
    about: "edit config.yaml, or show the settings",
    choices: ["show", "edit"],
    run: reporting(configReport),
  },
  export: { takes: "[FILE]", about: "write this conversation as Markdown", run: needingHistory(exportChat) },
  copy: { about: "copy the last answer", run: copyAnswer },
  quit: { about: "leave the chat", run: (chat) => chat.quit() },
};

/** The built-in commands, and then a command for each skill whose name is free. */
export function commandsOf(chat: Chat): Map<string, Command> {
  const commands = new Map(Object.entries(COMMANDS));
  for (const { name, description, expand } of chat.state.skills)
    if (!commands.has(name) && name !== "exit")
      commands.set(name, {
        about: inert(oneLine(description || "a skill", ABOUT_CHARACTERS)),
        run: (_, argument, typed) => sendMessage(chat, typed, expand(argument)),
      });
  return commands;
}
