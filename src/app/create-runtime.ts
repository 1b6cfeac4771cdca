/** The one list of what a turn is made of. */
import { instructionsFeature, skillsFeature } from "../agent/guidance.ts";
import { memoryFeature } from "../agent/memory.ts";
import { recallFeature } from "../agent/recall.ts";
import { newRuntime, type Runtime, type RuntimeOptions } from "../agent/runtime.ts";
import type { Feature } from "../agent/state.ts";
import { basicTools } from "../agent/toolkit.ts";

const FEATURES: Feature[] = [basicTools, recallFeature, instructionsFeature, skillsFeature, memoryFeature];

/** A runtime with every built-in feature, and after them the given ones. */
export const createRuntime = (options: Omit<RuntimeOptions, "features">, more: Feature[] = []): Runtime =>
  newRuntime({ ...options, features: [...FEATURES, ...more] });
