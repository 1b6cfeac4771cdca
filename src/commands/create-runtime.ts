/** The one list of what a turn is made of. */
import { checkpointsFeature } from "../features/checkpoints/feature.ts";
import { extensionsFeature } from "../features/extensions/feature.ts";
import { historySearchFeature } from "../features/history-search/feature.ts";
import { instructionsFeature } from "../features/instructions/feature.ts";
import { mcpFeature } from "../features/mcp/feature.ts";
import { memoryFeature } from "../features/memory/feature.ts";
import { processesFeature } from "../features/processes/feature.ts";
import { skillsFeature } from "../features/skills/feature.ts";
import { webFeature } from "../features/web/feature.ts";
import { newRuntime, type RuntimeOptions } from "../turn/runtime.ts";
import { basicTools } from "../turn/toolkit.ts";
import type { Feature, Runtime, Setup, Undone } from "../turn/types.ts";

/** Only a top-level turn with a log can have sub-agents or book a later turn. */
const isTopLevel = ({ options }: Setup): boolean => !options.child && options.history !== false;

/** Undo cannot take back some tools' work. This gives a line that says so, if the undone turn used the tool. */
const ifUsed = ({ results }: Undone, tool: string, line: string): string[] => (results(tool).length ? [line] : []);

const subAgentsFeature: Feature = {
  contribute: async (setup) =>
    setup.config.agents && isTopLevel(setup)
      ? (await import("../features/sub-agents/tools.ts")).subAgentTools(setup)
      : undefined,
  conversationsIn: async (session) => (await import("../features/sub-agents/storage.ts")).conversationsIn(session),
  onUndo: (undone) => [
    ...ifUsed(undone, "spawn_agent", "The sub-agents that it spawned stay. See: agent agents"),
    ...ifUsed(undone, "remove_agent", "The sub-agents that it removed stay removed."),
  ],
};

const followupFeature: Feature = {
  async contribute(setup) {
    const { followups } = setup.config;
    // Another process runs a follow-up, and it would lack the rules and hooks that a program gave this one.
    return followups && isTopLevel(setup) && !setup.runtime.isGuarded
      ? { tools: [(await import("../features/schedule/followup-tool.ts")).followupTool(setup, followups)] }
      : undefined;
  },
  onUndo: async (undone) => (await import("../features/schedule/cancel.ts")).cancelFollowups(undone),
};

const FEATURES: Feature[] = [
  { contribute: () => ({ tools: basicTools() }) },
  processesFeature,
  checkpointsFeature,
  webFeature,
  historySearchFeature,
  instructionsFeature,
  skillsFeature,
  {
    ...memoryFeature,
    onUndo: (undone) => ifUsed(undone, "memory", "What it changed in memory stays. See: agent memory"),
  },
  subAgentsFeature,
  followupFeature,
  extensionsFeature,
  mcpFeature,
];

/** A runtime with every built-in feature. */
export const createRuntime = (options: Omit<RuntimeOptions, "features">): Runtime =>
  newRuntime({ ...options, features: FEATURES });
