/** The one list of what a turn is made of. */
import { newRuntime, type Runtime, type RuntimeOptions } from "../agent/runtime.ts";
import type { Feature } from "../agent/state.ts";
import { basicTools } from "../agent/toolkit.ts";

const FEATURES: Feature[] = [basicTools];

/** A runtime with every built-in feature, and after them the given ones. */
export const createRuntime = (options: Omit<RuntimeOptions, "features">, more: Feature[] = []): Runtime =>
  newRuntime({ ...options, features: [...FEATURES, ...more] });
