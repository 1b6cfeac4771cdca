import type { Command } from "commander";
import { add, addDefault, printsReport } from "./add.ts";
import { json, model } from "./options.ts";

const loadConfig = () => import("../../commands/config.ts");
const loadCompletion = () => import("../completion/command.ts");

const HOW_TO_INSTALL = `
To turn completion on, add one line to your shell's start-up file:
  ~/.bashrc                   eval "$(agent completion bash)"
  ~/.zshrc, after compinit    source <(agent completion zsh)
  ~/.config/fish/config.fish  agent completion fish | source`;

/** The commands that set the agent up and check it. */
export function addSetupCommands(program: Command): void {
  const config = program.command("config").description("find, show or change config.yaml");
  add(config, "path", "print where config.yaml is", json).action(
    printsReport(async (caller) => (await loadConfig()).showPath(caller)),
  );
  addDefault(config, "show", "show each setting and where it comes from, with keys masked", json).action(
    printsReport(async (caller) => (await loadConfig()).showConfig(caller)),
  );
  add(config, "edit", "open config.yaml in $EDITOR, then check it").action(
    printsReport(async (caller) => (await loadConfig()).editConfig(caller)),
  );
  add(config, "init", "create a config.yaml that explains each setting").action(
    printsReport(async (caller) => (await loadConfig()).initConfig(caller)),
  );

  add(
    program,
    "doctor",
    "check the config, model, sandbox, schedules, MCP servers and state folder",
    model,
    json,
  ).action(printsReport(async (caller) => (await import("../../commands/doctor.ts")).runDoctor(caller)));
  add(program, "models", "list the models that the provider offers", model, json).action(
    printsReport(async (caller) => (await import("../../commands/models.ts")).showModels(caller)),
  );

  program
    .command("completion [shell]")
    .usage("bash|zsh|fish")
    .description("print a Tab completion script for bash, zsh or fish")
    .addHelpText("after", HOW_TO_INSTALL)
    .action(async (shell) => (await loadCompletion()).printScript(shell));
  // The scripts call this on each Tab.
  program
    .command("__complete <shell> [words...]", { hidden: true })
    .action(async (shell, words) => (await loadCompletion()).printOffers(program, shell, words));
}
