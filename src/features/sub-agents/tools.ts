/** The tools with which the model uses sub-agents. */
import listDescription from "../../../prompts/tools/list_agents.md?raw";
import removeDescription from "../../../prompts/tools/remove_agent.md?raw";
import sendDescription from "../../../prompts/tools/send_agent_message.md?raw";
import spawnDescription from "../../../prompts/tools/spawn_agent.md?raw";
import { fill, paragraphs } from "../../core/text.ts";
import { defineTool, parameters } from "../../core/tool.ts";
import { logSize } from "../../store/log-reader.ts";
import { turnStart } from "../../store/log-turns.ts";
import { defineTurnTool } from "../../turn/handle.ts";
import type { Contribution, Setup } from "../../turn/types.ts";
import { agentsConfig } from "./gate.ts";
import { messageAgent } from "./message.ts";
import { autoSpawn, listAgents, removeAgent, spawn, strippedNote } from "./spawn.ts";
import { describeTemplates } from "./templates.ts";
import type { SpawnRequest } from "./types.ts";

const TEXT = { type: "string" };

/** The id of the log's last turn, which is ours while we hold its lock. */
const turnUnderWay = (log: string): string => turnStart(log, { entry: "damaged", offset: logSize(log) })?.id ?? "";

/** The four tools. Nothing here looks at the existing agents, so idle ones cost a turn nothing. */
export async function subAgentTools(setup: Setup): Promise<Contribution> {
  const templates = await describeTemplates(agentsConfig(setup.config), setup.runtime.paths, setup.warnOnce);
  const tools = [
    defineTurnTool<SpawnRequest>({
      name: "spawn_agent",
      description: fill(spawnDescription, {
        templates: templates.length ? ` Templates:\n${templates.join("\n")}` : "",
      }),
      parameters: parameters({
        template: TEXT,
        variables: { type: "object" },
        spec: { anyOf: [{ type: "object" }, TEXT] },
      }),
      effect: "internal",
      // Named one by one, as `file` would let the model read any path.
      async runInTurn({ template, variables, spec }, _context, { toolNames }) {
        const spawned = await spawn({ setup, toolNames }, { template, variables, spec });
        return paragraphs(spawned.id, strippedNote(spawned));
      },
    }),
    defineTurnTool<{ id: string; text: string }>({
      name: "send_agent_message",
      description: fill(sendDescription),
      parameters: parameters({ id: TEXT, text: TEXT }, "id", "text"),
      effect: "internal",
      parallel: true,
      settlesOnAbort: true,
      async runInTurn({ id, text }, _context, turn) {
        const sender = { setup, parent: turn, id: turnUnderWay(setup.files.log) };
        const { status, text: answer, error } = await messageAgent(sender, id, text);
        if (status === "completed") return answer;
        throw new Error(paragraphs(`${id} did not finish (${status}): ${error?.message}`, answer));
      },
    }),
    defineTool({
      name: "list_agents",
      description: fill(listDescription),
      parameters: parameters({}),
      effect: "internal",
      run: () =>
        listAgents(setup)
          .map(
            ({ id, name, description, tools: own }) =>
              `${id}: ${description || name} (tools: ${own.join(", ") || "none"})`,
          )
          .join("\n") || "There are none.",
    }),
    defineTool<{ id: string }>({
      name: "remove_agent",
      description: fill(removeDescription),
      parameters: parameters({ id: TEXT }, "id"),
      effect: "internal",
      run: ({ id }) => removeAgent(setup, id).then(() => `Removed ${id}.`),
    }),
  ];
  // A turn that may only look and take notes removes nothing.
  return {
    tools: tools.filter(({ name }) => name !== "remove_agent" || setup.options.access !== "look"),
    onStart: ({ toolNames }) => autoSpawn({ setup, toolNames }),
  };
}
