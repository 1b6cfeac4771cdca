import type { TurnOptions } from "../agent/state.ts";

/** The options that the command's flags and the library's arguments have in common. */
export interface Wishes
  extends Pick<TurnOptions, "session" | "model" | "thinking" | "history" | "system" | "memory" | "yes" | "maxSteps"> {
  readOnly?: boolean;
  tools?: boolean;
}

/** The options of a turn that these ask for. */
export function turnOptions(wishes: Wishes): TurnOptions {
  const { session, model, thinking, history, system, memory, yes, maxSteps } = wishes;
  const access = wishes.tools === false ? "none" : wishes.readOnly ? "read" : undefined;
  return { session, model, thinking, history, system, memory, yes, maxSteps, access };
}
