/** The one list of what a turn is made of. */
import { extensionsFeature } from "../agent/extensions.ts";
import { instructionsFeature } from "../agent/instructions.ts";
import { mcpFeature } from "../agent/mcp.ts";
import { memoryFeature } from "../agent/memory.ts";
import { recallFeature } from "../agent/recall.ts";
import { newRuntime, type Runtime, type RuntimeOptions } from "../agent/runtime.ts";
import { skillsFeature } from "../agent/skills.ts";
import type { Feature, Turn } from "../agent/state.ts";
import { basicTools } from "../agent/toolkit.ts";

/** Only a top-level turn with a log can have sub-agents or book a later turn. */
const isTopLevel = ({ options }: Turn): boolean => !options.child && options.history !== false;

const spawnerFeature: Feature = async (turn) =>
  turn.config.agents && isTopLevel(turn) ? (await import("../spawner/tools.ts")).spawnerTools(turn) : undefined;

const followupFeature: Feature = async (turn) => {
  const { followups } = turn.config;
  // Another process would run the follow-up, without the guards that this one has in code.
  return followups && isTopLevel(turn) && !turn.runtime.isGuarded
    ? { tools: [(await import("../schedule/book.ts")).followupTool(turn, followups)] }
    : undefined;
};

const FEATURES: Feature[] = [
  ({ runtime }) => ({ tools: basicTools(runtime) }),
  recallFeature,
  instructionsFeature,
  skillsFeature,
  memoryFeature,
  spawnerFeature,
  followupFeature,
  extensionsFeature,
  mcpFeature,
];

/** A runtime with every built-in feature. */
export const createRuntime = (options: Omit<RuntimeOptions, "features">): Runtime =>
  newRuntime({ ...options, features: FEATURES });
