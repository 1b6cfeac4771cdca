/** The commands and their options. The code of each is loaded only when it is called. */
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { THINKING_LEVELS } from "../core/thinking.ts";
import type { Caller, Report } from "../turn/caller.ts";
import type { Flags } from "./flags.ts";

type Adds = (command: Command) => Command;

const session: Adds = (command) =>
  command.option(
    "-s, --session <name>",
    `the conversation (default: the project's own session, or "default" outside a project)`,
  );
const json: Adds = (command) => command.option("--json", "print JSON");
const model: Adds = (command) => command.option("-m, --model <provider/model>", 'the model, or "demo"');
const memory: Adds = (command) => command.option("--memory <scope>", 'whose memory to use (default: "agent")');
const yes: Adds = (command) => command.option("-y, --yes", "approve what would be asked; deny rules still hold");
const events: Adds = (command) =>
  command.option("--json", "print one JSON event a line").option("-q, --quiet", "no progress on stderr");
const onlySession: Adds = (command) => command.option("-s, --session <name>", "only this session");
const behaviour: Adds = (command) =>
  memory(model(command))
    .option("-t, --thinking <level>", THINKING_LEVELS.join(", "))
    .option("--system <text>", "add to the system prompt")
    .option("--read-only", "change nothing: only tools that read, and commands in a read-only sandbox")
    .option("--auto", "change files in the working folder and run sandboxed commands without asking")
    .option("--allow <rule>", 'allow this for the run, such as "shell(npm test*)"; repeatable', collect)
    .option("--no-tools", "offer no tools")
    .option("--max-steps <n>", "the most tool rounds in a turn");
const settings: Adds = (command) => behaviour(session(command));
const turn: Adds = (command) =>
  yes(settings(command))
    .option("--no-history", "no lock, no earlier turns and no log")
    .option("-f, --file <path>", "attach text or an image; repeatable", collect);

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Adds a command with `--config` and the given options. */
function add(parent: Command, usage: string, description: string, ...options: Adds[]): Command {
  const isDefault = usage.endsWith(" (default)");
  const command = parent
    .command(usage.replace(" (default)", ""), { isDefault })
    .description(description + (isDefault ? " (default)" : ""));
  return options.reduce((built, adds) => adds(built), command).option("--config <file>", "use this config file");
}

/** The action of a command that prints a report. `load` gives the module that makes it. */
function printsReport<Module>(
  load: () => Promise<Module>,
  make: (module: Module, caller: Caller, words: string[], flags: Flags) => Report | Promise<Report>,
): (this: Command) => Promise<void> {
  return async function () {
    const [{ runAsReport }, module] = await Promise.all([import("./run.ts"), load()]);
    await runAsReport(this.opts(), (caller) => make(module, caller, this.args, this.opts()));
  };
}

function addTurnCommands(program: Command): void {
  add(program, "chat [prompt...] (default)", "the terminal chat; a prompt is its first message", turn).action(
    async (words, flags) => (await import("./chat.ts")).chat(words, flags, program),
  );
  add(program, "ask [prompt...]", "run one turn; piped input is added after the prompt", turn, events)
    .option("--schema <file>", "the answer is JSON, valid under this JSON Schema")
    .option("-n, --no-stdin", "leave stdin alone")
    .option("--dry-run", "print the request and send nothing")
    .action(async (words, flags) => (await import("./ask.ts")).ask(words, flags));
  add(program, "acp", "serve an editor over the Agent Client Protocol, on stdin and stdout", behaviour)
    .option("--setup", "open the chat instead, which sets up a model if there is none")
    .action(async (flags) =>
      flags.setup ? (await import("./chat.ts")).chat([], flags, program) : (await import("./acp.ts")).acp(flags),
    );
  add(program, "steer <text...>", "give a message to the turn that is running; exit 1 if none is", session).action(
    printsReport(
      () => import("../turn/send-steering.ts"),
      (app, caller, words) => app.steer(caller, words.join(" ")),
    ),
  );
  add(program, "pending", "list the turns that wait for approval", onlySession, json).action(
    printsReport(
      () => import("../commands/pending.ts"),
      (app, caller) => app.showPending(caller),
    ),
  );
  add(program, "approve [id]", "approve the waiting calls and finish that turn", session, yes, events)
    .option("--arguments <json>", "run the call with these arguments instead")
    .action(async (id, flags) => (await import("./answer.ts")).answerPause(true, id, flags));
  add(program, "deny [id]", "refuse the waiting calls and finish that turn", session, events)
    .option("--reason <text>", "tell the model why")
    .action(async (id, flags) => (await import("./answer.ts")).answerPause(false, id, flags));
}

function addConversationCommands(program: Command): void {
  add(program, "new", "start a fresh context; the log keeps everything", session).action(
    printsReport(
      () => import("../commands/fresh.ts"),
      (app, caller) => app.startFresh(caller),
    ),
  );
  add(program, "undo", "take back the last turn and its file edits", session, json)
    .option("-y, --yes", "undo it even if it was made in another project or folder")
    .action(
      printsReport(
        () => import("../features/checkpoints/undo.ts"),
        (app, caller) => app.undo(caller),
      ),
    );
  add(program, "redo", "take back the last undo", session, json)
    .option("-y, --yes", "redo it even if it was made in another project or folder")
    .action(
      printsReport(
        () => import("../features/checkpoints/redo.ts"),
        (app, caller) => app.redo(caller),
      ),
    );
  add(program, "diff", "print what the agent has changed in this conversation, as a patch", session, json).action(
    printsReport(
      () => import("../features/checkpoints/diff.ts"),
      (app, caller) => app.showDiff(caller),
    ),
  );
  add(program, "compact", "summarise the older turns now", session, model).action(
    printsReport(
      () => import("../commands/context.ts"),
      (app, caller) => app.compactNow(caller),
    ),
  );
  add(program, "history", "show the last turns, or those that match", session, json)
    .option("-n, --turns <n>", "how many turns (default: 10)")
    .option("--search <text>", "only turns with an entry that holds all these words, in any case")
    .option("--all", "look in every session, and show the newest first")
    .action(
      printsReport(
        () => import("../features/history-search/command.ts"),
        (app, caller, _, flags) => app.showHistory(caller, flags),
      ),
    );
  add(program, "export", "print the current conversation as Markdown", session).action(async (flags) =>
    (await import("./export.ts")).printExport(flags),
  );

  const sessions = program.command("sessions").description("list, fork or remove named conversations");
  const sessionsApp = () => import("../commands/sessions.ts");
  add(sessions, "list (default)", "list the sessions", session, json).action(
    printsReport(sessionsApp, (app, caller) => app.listSessions(caller)),
  );
  add(sessions, "fork <name>", "copy the current session to a new name", session)
    .option("--at <turn>", "only up to and with this turn, an id from history --json")
    .action(printsReport(sessionsApp, (app, caller, [name = ""], { at }) => app.forkSession(caller, name, { at })));
  add(sessions, "remove <name>", "delete a session and its log").action(
    printsReport(sessionsApp, (app, caller, [name = ""]) => app.removeSession(caller, name)),
  );

  add(program, "usage", "tokens, cache hits and cost, by day and model", onlySession, json)
    .option("--days <n>", "how many days with any usage (default: 30)")
    .action(
      printsReport(
        () => import("../commands/usage.ts"),
        (app, caller, _, flags) => app.showUsage(caller, flags),
      ),
    );

  const blocks = program.command("memory").description("show or edit the memory blocks");
  const memoryApp = () => import("../features/memory/command.ts");
  add(blocks, "show (default)", "show each block and its fill", memory, json).action(
    printsReport(memoryApp, (app, caller) => app.showMemory(caller)),
  );
  add(blocks, "edit", "open the memory in $EDITOR", memory).action(
    printsReport(memoryApp, (app, caller) => app.editMemory(caller)),
  );
}

function addAgentCommands(program: Command): void {
  const agents = program.command("agents").description("list, spawn, message or remove this session's sub-agents");
  const agentsApp = () => import("../features/sub-agents/command.ts");
  add(agents, "list (default)", "list the sub-agents", session, json).action(
    printsReport(agentsApp, (app, caller) => app.showAgents(caller)),
  );
  add(agents, "spawn [file]", "create one from a YAML spec or a template, and print its id", session, model, json)
    .option("--template <name>", "a template from config.yaml")
    .option("--var <name=value>", "a variable of the template; repeatable", collect)
    .action(
      printsReport(agentsApp, async (app, caller, [file], flags) => {
        await (await import("../store/read.ts")).takeIn(file, caller.front.signal);
        return app.spawnAgent(caller, app.spawnRequest(file, flags.template, flags.var));
      }),
    );
  add(agents, "send <id> <text...>", "send one a message and print its answer", session, model, yes, events).action(
    async (id, words, flags) => (await import("./send.ts")).send(id, words, flags),
  );
  add(agents, "broadcast <text...>", "send all the same message", session, model, yes, json).action(
    printsReport(agentsApp, (app, caller, words) => app.broadcast(caller, words.join(" "))),
  );
  add(agents, "remove <id>", "remove one; its log is kept", session).action(
    printsReport(agentsApp, (app, caller, [id = ""]) => app.dismissAgent(caller, id)),
  );
}

function addBackgroundCommands(program: Command): void {
  add(program, "watch", "run heartbeats and due jobs, in the foreground", onlySession)
    .option("--once", "do what is due now and exit")
    .action(async (flags) => (await import("./watch.ts")).watch(flags));
  const jobs = program.command("jobs").description("list, add or cancel background turns");
  const jobsApp = () => import("../features/schedule/jobs-command.ts");
  add(jobs, "list (default)", "list the jobs that wait", onlySession, json).action(
    printsReport(jobsApp, (app, caller, _, flags) => app.showJobs(caller, flags.session)),
  );
  add(jobs, "add <prompt...>", "book a turn; with no time it is due at once", settings, json)
    .option("--in <delay>", "such as 20m, 2h or 1d")
    .option("--at <time>", 'such as 17:30 or "2030-05-01 09:00"; local unless it has an offset')
    .action(printsReport(jobsApp, (app, caller, words, flags) => app.addJob(caller, words.join(" "), flags)));
  add(jobs, "cancel <id>", "cancel a job").action(
    printsReport(jobsApp, (app, caller, [id = ""]) => app.cancelJob(caller, id)),
  );
  add(program, "inbox", "show what background turns had to say", json)
    .option("--unread", "only what is new")
    .action(
      printsReport(
        () => import("../features/schedule/inbox-command.ts"),
        (app, caller, _, flags) => app.showInbox(caller, flags),
      ),
    );
}

function addSetupCommands(program: Command): void {
  const config = program.command("config").description("find, show or change config.yaml");
  const configApp = () => import("../commands/config.ts");
  add(config, "path", "print where config.yaml is", json).action(
    printsReport(configApp, (app, caller) => app.showPath(caller)),
  );
  add(config, "show (default)", "show each setting and its source, with keys masked", json).action(
    printsReport(configApp, (app, caller) => app.showConfig(caller)),
  );
  add(config, "edit", "open config.yaml in $EDITOR, then check it").action(
    printsReport(configApp, (app, caller) => app.editConfig(caller)),
  );
  add(config, "init", "write a commented config.yaml").action(
    printsReport(configApp, (app, caller) => app.initConfig(caller)),
  );
  add(program, "doctor", "check the config, model, schedules, MCP servers and state folder", model, json).action(
    printsReport(
      () => import("../commands/doctor.ts"),
      (app, caller) => app.runDoctor(caller),
    ),
  );
  add(program, "models", "list the server's models", model, json).action(
    printsReport(
      () => import("../commands/models.ts"),
      (app, caller) => app.showModels(caller),
    ),
  );
}

/** The whole command line. Errors are thrown, for the caller to turn into an exit code. */
export function buildProgram(): Command {
  const program = new Command("agent")
    .description("A terminal AI agent with one conversation that the chat, scripts and background jobs all share.")
    .version(manifest.version)
    .exitOverride()
    .configureOutput({ outputError() {} });
  for (const addCommands of [
    addTurnCommands,
    addConversationCommands,
    addAgentCommands,
    addBackgroundCommands,
    addSetupCommands,
  ])
    addCommands(program);
  return program;
}
