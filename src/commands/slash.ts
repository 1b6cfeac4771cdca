/** The slash commands that the chat and editors share. */
import { statSync } from "node:fs";
import { AgentError, attempt } from "../core/errors.ts";
import { nearMiss } from "../core/spelling.ts";
import type { Caller, Report } from "../turn/caller.ts";

export interface ReportCommand {
  about: string;
  takes?: string;
  /** Words to complete its argument with. */
  choices?: readonly string[];
  report(caller: Caller, argument: string): Promise<Report>;
}

/** The commands that need no screen. Each runs the same code as the `agent` command of its name. */
export const REPORT_COMMANDS = {
  new: {
    about: "make a fresh start",
    report: async (caller) => (await import("./fresh.ts")).startFresh(caller),
  },
  undo: {
    about: "take back the last turn and its file edits",
    report: async (caller) => (await import("../features/checkpoints/undo.ts")).undo(caller, { asksFirst: true }),
  },
  redo: {
    about: "take back the last undo",
    report: async (caller) => (await import("../features/checkpoints/redo.ts")).redo(caller),
  },
  compact: {
    about: "summarise the older turns now",
    report: async (caller) => (await import("./compact.ts")).compactNow(caller),
  },
  context: {
    about: "show what fills the next request",
    report: async (caller) => (await import("./context.ts")).showContext(caller),
  },
  usage: {
    about: "show tokens and cost by day and model",
    report: async (caller) => (await import("./usage.ts")).showUsage(caller),
  },
  agents: {
    takes: "[spawn|send|…]",
    about: "list or use the sub-agents",
    choices: ["spawn", "send", "broadcast", "remove"],
    report: agentsReport,
  },
  jobs: {
    takes: "[add|cancel]",
    about: "list, add or cancel background turns",
    choices: ["add", "cancel"],
    report: jobsReport,
  },
  processes: {
    takes: "[stop ID]",
    about: "list or stop background commands",
    choices: ["stop"],
    report: async (caller, argument) =>
      (await import("../features/processes/command.ts")).manageProcesses(caller, argument),
  },
  inbox: {
    about: "show the answers of jobs and heartbeats",
    report: async (caller) => (await import("../features/schedule/inbox-command.ts")).showInbox(caller),
  },
  mcp: {
    about: "list the MCP servers and their tools",
    report: async (caller) => (await import("../features/mcp/command.ts")).showMcp(caller),
  },
} satisfies Record<string, ReportCommand>;

/** The name and the argument of a line that has the form of a command. */
export function parseCommand(typed: string): { name?: string; argument: string } {
  const [, name, argument = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(typed) ?? [];
  return { name, argument };
}

/** The error for an unknown command. Undefined if the line may be a message that starts with a path, such as /tmp. */
export function noSuchCommand(name: string, names: string[], otherwise: string): string | undefined {
  // /new is never suggested, because following a wrong suggestion would clear the context.
  const meant = nearMiss(
    name.toLowerCase(),
    names.filter((each) => each !== "new"),
  );
  if (!(meant || /^[\w-]+$/.test(name)) || attempt(() => statSync(`/${name}`))) return undefined;
  return `There is no command /${name}. ${meant ? `Did you mean "/${meant}"?` : otherwise}`;
}

async function agentsReport(caller: Caller, argument: string): Promise<Report> {
  const app = await import("../features/sub-agents/command.ts");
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
  const app = await import("../features/schedule/jobs-command.ts");
  const [, verb = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const [timing = "", option = "in", quoted, bare] =
    /(?:^|\s)--(in|at)[ =](?:["'](.*?)["']|(\S+(?: \d\d?:\d\d\S*)?(?: \d*[ap]m\b)?))/.exec(rest) ?? [];
  if (verb === "" || verb === "list") return app.showJobs(caller);
  if (verb === "add") return app.addJob(caller, rest.replace(timing, "").trim(), { [option]: quoted ?? bare });
  if (verb === "cancel") return app.cancelJob(caller, rest);
  throw new AgentError("usage", "Use /jobs, /jobs add PROMPT [--in 20m | --at TIME], or /jobs cancel ID.");
}
