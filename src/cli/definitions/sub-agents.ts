import type { Command } from "commander";
import { add, addDefault, printsReport } from "./add.ts";
import { collect, events, json, model, session, yes } from "./options.ts";

const load = () => import("../../features/sub-agents/command.ts");

/** `agent agents`. */
export function addSubAgentCommands(program: Command): void {
  const agents = program.command("agents").description("list, create, message or remove this session's sub-agents");
  addDefault(agents, "list", "list the sub-agents", session, json).action(
    printsReport(async (caller) => (await load()).showAgents(caller)),
  );
  add(
    agents,
    "spawn [file]",
    "create a sub-agent from a YAML file or a template, and print its id",
    session,
    model,
    json,
  )
    .option("--template <template>", "use this template from config.yaml")
    .option("--var <name=value>", "set a variable of the template; repeatable", collect)
    .action(
      printsReport(async (caller, [file], flags) => {
        await (await import("../../store/read.ts")).takeIn(file, caller.front.signal);
        const { spawnAgent, spawnRequest } = await load();
        return spawnAgent(caller, spawnRequest(file, flags.template, flags.var));
      }),
    );
  add(
    agents,
    "send <agent-id> <text...>",
    "message a sub-agent and print its answer",
    session,
    model,
    yes,
    events,
  ).action(async (id, words, flags) => (await import("../send.ts")).send(id, words, flags));
  add(agents, "broadcast <text...>", "send every sub-agent the same message", session, model, yes, json).action(
    printsReport(async (caller, words) => (await load()).broadcast(caller, words.join(" "))),
  );
  add(agents, "remove <agent-id>", "remove a sub-agent; its history is kept", session).action(
    printsReport(async (caller, [id = ""]) => (await load()).dismissAgent(caller, id)),
  );
}
