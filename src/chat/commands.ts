/** The slash commands. Those with a twin in the CLI call the same function in app/, loaded when it is needed. */
import type { TurnOptions } from "../agent/state.ts";
import type { Caller, Report } from "../app/report.ts";
import { AgentError } from "../core/errors.ts";
import { columns, localTime } from "../core/format.ts";
import { THINKING_LEVELS } from "../core/thinking.ts";
import { wrapText } from "./cells.ts";
import { pick, waitFor } from "./dialogs.ts";
import { sendMessage } from "./send-message.ts";
import type { Chat } from "./state.ts";
import { printBlock, printNotice, printPrompt, printText } from "./transcript.ts";
import { enqueue, queuePause, refreshStatus } from "./work.ts";

export interface Command {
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
          chat.status.tokens = (await (await import("../app/context.ts")).showContext(caller)).data.tokens;
        await refreshStatus(chat);
      },
    });

/** Changes the chat's options, unless that leaves it unable to run a turn. */
async function change(chat: Chat, options: TurnOptions): Promise<void> {
  const before = chat.caller.options;
  chat.caller.options = { ...before, ...options };
  try {
    await refreshStatus(chat);
  } catch (error) {
    chat.caller.options = before;
    await refreshStatus(chat).catch(() => {});
    throw error;
  }
}

async function chooseModel(chat: Chat, argument: string): Promise<void> {
  const ask = async (): Promise<string | undefined> => {
    const { serverModels } = await import("../app/models.ts");
    const listed = await waitFor(chat, "Asking the server for its models…", (signal) =>
      serverModels({ ...chat.caller, front: { signal } }),
    );
    if (!listed) return undefined;
    const { models } = listed;
    const items = models.map(({ id }) => ({ label: id }));
    return (
      await pick(
        chat,
        "Model for this chat",
        items,
        models.findIndex(({ id }) => id === chat.status.model),
      )
    )?.label;
  };
  // A bare name means the provider in use here, which may not be the configured one.
  const named = argument && (await import("../app/models.ts")).withCurrentProvider(chat.caller, argument);
  const model = (await named) || (await ask());
  if (!model) return;
  await change(chat, { model });
  printNotice(chat, `This chat now uses ${chat.status.model}.`);
}

async function chooseThinking(chat: Chat, argument: string, typed: string): Promise<void> {
  const [, word, text] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const name =
    word?.toLowerCase() ||
    (
      await pick(
        chat,
        "Thinking level",
        THINKING_LEVELS.map((label) => ({ label })),
      )
    )?.label;
  if (!name) return;
  const thinking = THINKING_LEVELS.find((level) => level === name);
  if (!thinking && name !== "default")
    throw new AgentError("usage", `The levels are ${THINKING_LEVELS.join(", ")} and default.`);
  if (text) return sendMessage(chat, typed, text, { thinking });
  await change(chat, { thinking });
  printNotice(chat, `Thinking is ${chat.status.thinking ?? "the provider's default"} for this chat.`);
}

async function configReport(caller: Caller, argument: string, chat: Chat): Promise<Report> {
  const { editConfig, showConfig } = await import("../app/config.ts");
  return argument === "show" ? showConfig(caller) : chat.lendTerminal(() => editConfig(caller));
}

async function memoryReport(caller: Caller, argument: string, chat: Chat): Promise<Report> {
  const { editMemory, showMemory } = await import("../app/memory.ts");
  return argument === "edit" ? chat.lendTerminal(() => editMemory(caller)) : showMemory(caller);
}

async function switchSession(caller: Caller, argument: string, chat: Chat): Promise<Report> {
  const { forkSession, listSessions } = await import("../app/sessions.ts");
  const listing = await listSessions(caller);
  const fork = /^fork\s+(.+)/.exec(argument)?.[1];
  if (fork) await forkSession(caller, fork);
  const items = listing.data.map(({ name, updated }) => ({ label: name, hint: localTime(updated) }));
  const session = fork ?? (argument || (items.length ? (await pick(chat, "Session", items))?.label : undefined));
  if (!session) return listing;
  await change(chat, { session });
  return { data: { session }, text: `This chat is now in the session "${session}".` };
}

async function agentsReport(caller: Caller, argument: string): Promise<Report> {
  const app = await import("../app/agents.ts");
  const [, verb = "", all = "", first = "", rest = ""] = /^(\S*)\s*((\S*)\s*(.*))$/s.exec(argument) ?? [];
  const pairs = rest.split(/\s+(?=\w+=)/).filter(Boolean);
  if (verb === "" || verb === "list") return app.showAgents(caller);
  if (verb === "spawn")
    return app.spawnAgent(
      caller,
      /\.ya?ml$/i.test(first) ? { file: first } : app.spawnRequest(undefined, first, pairs),
    );
  if (verb === "send") return { data: null, text: (await app.sendToAgent(caller, first, rest)).text };
  if (verb === "broadcast") return app.broadcast(caller, all);
  if (verb === "remove") return app.dismissAgent(caller, first);
  throw new AgentError(
    "usage",
    "Use /agents, or add: spawn TEMPLATE NAME=VALUE, spawn FILE.yaml, send ID TEXT, broadcast TEXT or remove ID.",
  );
}

async function jobsReport(caller: Caller, argument: string): Promise<Report> {
  const app = await import("../app/jobs.ts");
  const [, verb = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const [timing = "", option = "in", quoted, bare] =
    /(?:^|\s)--(in|at)[ =](?:["'](.*?)["']|(\S+(?: \d\d?:\d\d\S*)?(?: \d*[ap]m\b)?))/.exec(rest) ?? [];
  if (verb === "" || verb === "list") return app.showJobs(caller);
  if (verb === "add") return app.addJob(caller, rest.replace(timing, "").trim(), { [option]: quoted ?? bare });
  if (verb === "cancel") return app.cancelJob(caller, rest);
  throw new AgentError("usage", "Use /jobs, /jobs add PROMPT [--in 20m | --at TIME], or /jobs cancel ID.");
}

async function copyAnswer(chat: Chat): Promise<void> {
  if (!chat.lastAnswer) throw new AgentError("usage", "There is no answer to copy yet.");
  await (await import("./clipboard.ts")).copyToClipboard(chat.lastAnswer, chat.caller.runtime.env);
  printNotice(chat, "Sent the last answer to the clipboard.");
}

const KEY_HELP = [
  ["@path", "attach a file"],
  ["!command", "run it yourself and show the model"],
  ["Shift+Enter, Ctrl+J", "new line"],
  ["Up, Ctrl+R", "earlier prompts"],
  ["Ctrl+G", "write in $EDITOR"],
  ["Ctrl+O", "show the last output whole"],
  ["Esc", "stop the turn"],
  ["Ctrl+C, Ctrl+D", "clear, then quit; quit"],
];

function help(chat: Chat): void {
  const entries = [
    ...Object.entries(COMMANDS).map(([name, { takes, about }]) => [`/${name} ${takes ?? ""}`.trim(), about]),
    ["", ""],
    ...KEY_HELP,
  ];
  const width = chat.screen.width();
  const table = columns(entries).split("\n");
  const fits = table.every((row) => row.length <= width);
  printBlock(chat, fits ? table : entries.flatMap(([name, about]) => wrapText(name ? `${name}: ${about}` : "", width)));
}

export const COMMANDS: Record<string, Command> = {
  help: { about: "commands and keys", run: help },
  model: { takes: "[NAME]", about: "choose the model for this chat", run: chooseModel },
  thinking: {
    takes: "LEVEL [TEXT]",
    about: "set the level; with text, for that turn only",
    choices: [...THINKING_LEVELS, "default"],
    run: chooseThinking,
  },
  new: {
    about: "start a fresh context",
    run: reporting(async (caller) => (await import("../app/undo.ts")).startFresh(caller)),
  },
  undo: {
    about: "take back the last turn and its file edits",
    run: reporting(async (caller) => (await import("../app/undo.ts")).undo(caller)),
  },
  compact: {
    about: "summarise the older turns now",
    run: reporting(async (caller) => (await import("../app/context.ts")).compactNow(caller)),
  },
  context: {
    about: "show what fills the next request",
    run: reporting(async (caller) => (await import("../app/context.ts")).showContext(caller)),
  },
  usage: {
    about: "tokens and cost by day and model",
    run: reporting(async (caller) => (await import("../app/usage.ts")).showUsage(caller)),
  },
  memory: {
    takes: "[edit]",
    about: "show or edit the memory blocks",
    choices: ["show", "edit"],
    run: reporting(memoryReport),
  },
  session: { takes: "[NAME | fork NAME]", about: "switch to another conversation", run: reporting(switchSession) },
  agents: {
    takes: "[spawn|send|broadcast|remove]",
    about: "list or use the sub-agents",
    choices: ["spawn", "send", "broadcast", "remove"],
    run: reporting(agentsReport),
  },
  jobs: {
    takes: "[add|cancel]",
    about: "list, add or cancel background turns",
    choices: ["add", "cancel"],
    run: reporting(jobsReport),
  },
  inbox: {
    about: "what background turns had to say",
    run: reporting(async (caller) => (await import("../app/jobs.ts")).showInbox(caller)),
  },
  pending: { about: "answer the approval that a turn waits for", run: queuePause },
  mcp: {
    about: "list the MCP servers and their tools",
    run: reporting(async (caller) => (await import("../app/mcp.ts")).showMcp(caller)),
  },
  config: {
    takes: "[show]",
    about: "edit config.yaml, or show the settings",
    choices: ["show", "edit"],
    run: reporting(configReport),
  },
  copy: { about: "copy the last answer", run: copyAnswer },
  quit: { about: "leave the chat", run: (chat) => chat.quit() },
};
