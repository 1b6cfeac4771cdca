/** The commands and their options. The code of each is loaded only when it is called. */
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { THINKING_LEVELS } from "../core/thinking.ts";

type Adds = (command: Command) => Command;

const session: Adds = (command) => command.option("-s, --session <name>", 'the conversation (default: "default")');
const json: Adds = (command) => command.option("--json", "print JSON");
const model: Adds = (command) => command.option("-m, --model <provider/model>", 'the model, or "demo"');
const memory: Adds = (command) => command.option("--memory <scope>", 'whose memory to use (default: "agent")');
const yes: Adds = (command) => command.option("-y, --yes", "approve what would be asked; deny rules still hold");
const events: Adds = (command) =>
  command.option("--json", "print one JSON event a line").option("-q, --quiet", "no progress on stderr");
const turn: Adds = (command) =>
  yes(memory(model(session(command))))
    .option("-t, --thinking <level>", THINKING_LEVELS.join(", "))
    .option("--no-history", "no lock, no earlier turns and no log")
    .option("--system <text>", "add to the system prompt")
    .option("--read-only", "offer only tools that read")
    .option("--no-tools", "offer no tools")
    .option("--max-steps <n>", "the most tool rounds in a turn")
    .option("-f, --file <path>", "attach text or an image; repeatable", (path, paths: string[] = []) => [
      ...paths,
      path,
    ]);

/** Adds a command with `--config` and the given options. */
function add(parent: Command, usage: string, description: string, ...options: Adds[]): Command {
  const command = parent
    .command(usage.replace(/ \(default\)$/, ""), { isDefault: usage.endsWith(" (default)") })
    .description(description);
  return options.reduce((built, adds) => adds(built), command).option("--config <file>", "use this config file");
}

/** The whole command line. Errors are thrown, for the caller to turn into an exit code. */
export function buildProgram(): Command {
  const program = new Command("agent")
    .description("A terminal AI agent with one conversation that the chat, scripts and background jobs all share.")
    .version(manifest.version)
    .exitOverride()
    .configureOutput({ outputError() {} });

  add(program, "chat (default)", "the terminal chat (also plain `agent`)", turn).action(async (flags) =>
    (await import("./chat.ts")).chat(flags),
  );

  add(program, "ask [prompt...]", "run one turn; piped input is added after the prompt", turn, events)
    .option("-n, --no-stdin", "leave stdin alone")
    .option("--dry-run", "print the request and send nothing")
    .action(async (words, flags) => (await import("./ask.ts")).ask(words, flags));

  const config = program.command("config").description("find, show or change config.yaml");
  const configCommands = () => import("./config.ts");
  add(config, "path", "print where config.yaml is", json).action(async (flags) => (await configCommands()).path(flags));
  add(config, "show (default)", "show each setting and its source, with keys masked", json).action(async (flags) =>
    (await configCommands()).show(flags),
  );
  add(config, "edit", "open config.yaml in $EDITOR, then check it").action(async (flags) =>
    (await configCommands()).edit(flags),
  );
  add(config, "init", "write a commented config.yaml").action(async (flags) => (await configCommands()).init(flags));

  add(program, "doctor", "check the config, key, server, model and state folder", model, json).action(async (flags) =>
    (await import("./doctor.ts")).doctor(flags),
  );
  add(program, "models", "list the server's models", model, json).action(async (flags) =>
    (await import("./models.ts")).models(flags),
  );

  return program;
}
