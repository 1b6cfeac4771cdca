/** The one list of what a turn is made of. */
import { extensionsFeature } from "../agent/extensions.ts";
import { instructionsFeature, skillsFeature } from "../agent/guidance.ts";
import { mcpFeature } from "../agent/mcp.ts";
import { memoryFeature } from "../agent/memory.ts";
import { recallFeature } from "../agent/recall.ts";
import { newRuntime, type Runtime, type RuntimeOptions } from "../agent/runtime.ts";
import type { Feature } from "../agent/state.ts";
import { basicTools } from "../agent/toolkit.ts";

/** Only a top-level turn with a log can have sub-agents. */
const spawnerFeature: Feature = async (turn) =>
  turn.config.agents && !turn.options.child && turn.options.history !== false
    ? (await import("../spawner/tools.ts")).spawnerTools(turn)
    : undefined;

const FEATURES: Feature[] = [
  basicTools,
  recallFeature,
  instructionsFeature,
  skillsFeature,
  memoryFeature,
  spawnerFeature,
  extensionsFeature,
  mcpFeature,
];

/** A runtime with every built-in feature. */
export const createRuntime = (options: Omit<RuntimeOptions, "features">): Runtime =>
  newRuntime({ ...options, features: FEATURES });
