/** The tools with which the model uses sub-agents. */
import listDescription from "../../prompts/tools/list_agents.md?raw";
import removeDescription from "../../prompts/tools/remove_agent.md?raw";
import sendDescription from "../../prompts/tools/send_agent_message.md?raw";
import spawnDescription from "../../prompts/tools/spawn_agent.md?raw";
import type { Contribution, Turn } from "../agent/state.ts";
import type { SpawnRequest } from "../core/agents.ts";
import { fill, paragraphs } from "../core/text.ts";
import { defineTool, parameters } from "../core/tool.ts";
import { agentsConfig } from "./gate.ts";
import { sendMessage } from "./send.ts";
import { autoSpawn, listAgents, removeAgent, spawn, strippedNote } from "./spawn.ts";
import { describeTemplates } from "./templates.ts";

const TEXT = { type: "string" };

/** The four tools. Nothing here looks at the existing agents, so idle ones cost a turn nothing. */
export async function spawnerTools(turn: Turn): Promise<Contribution> {
  const templates = await describeTemplates(agentsConfig(turn.config), turn.runtime.paths, turn.warnOnce);
  const tools = [
    defineTool<SpawnRequest>({
      name: "spawn_agent",
      description: fill(spawnDescription, {
        templates: templates.length ? ` Templates:\n${templates.join("\n")}` : "",
      }),
      parameters: parameters({ template: TEXT, variables: { type: "object" }, spec: TEXT }),
      effect: "internal",
      // Named one by one, as `file` would let the model read any path.
      async run({ template, variables, spec }) {
        const spawned = await spawn(turn, { template, variables, spec });
        return paragraphs(spawned.id, strippedNote(spawned));
      },
    }),
    defineTool<{ id: string; text: string }>({
      name: "send_agent_message",
      description: fill(sendDescription),
      parameters: parameters({ id: TEXT, text: TEXT }, "id", "text"),
      effect: "internal",
      parallel: true,
      settlesOnAbort: true,
      async run({ id, text }) {
        const { status, text: answer, error } = await sendMessage(turn, id, text);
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
        listAgents(turn)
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
      run: ({ id }) => removeAgent(turn, id).then(() => `Removed ${id}.`),
    }),
  ];
  // A turn that may only look and take notes removes nothing.
  return {
    tools: tools.filter(({ name }) => name !== "remove_agent" || turn.options.access !== "look"),
    onStart: () => autoSpawn(turn),
  };
}
