import type { ContextWindow } from "../context/window.ts";
import type { Budget } from "./budget.ts";
import type { Recorder } from "./recorder.ts";
import type { Toolkit } from "./toolkit.ts";
import type { Setup } from "./types.ts";

/** The parts of a running turn. The first two never change, and each of the others hides its own state. */
export interface TurnParts {
  readonly setup: Setup;
  readonly toolkit: Toolkit;
  readonly window: ContextWindow;
  readonly recorder: Recorder;
  readonly budget: Budget;
}
