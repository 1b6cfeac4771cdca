import type { TurnOptions } from "../turn/types.ts";

/** The options that the command's flags and the library's arguments have in common. */
export interface TurnArguments
  extends Pick<TurnOptions, "session" | "model" | "thinking" | "history" | "system" | "memory" | "yes" | "maxSteps"> {
  readOnly?: boolean;
  tools?: boolean;
}

/** The options of a turn that these ask for. */
export function turnOptions(given: TurnArguments): TurnOptions {
  const { session, model, thinking, history, system, memory, yes, maxSteps } = given;
  const access = given.tools === false ? "none" : given.readOnly ? "read" : undefined;
  return { session, model, thinking, history, system, memory, yes, maxSteps, access };
}
