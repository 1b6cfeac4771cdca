import { checkAllowed, checkMode } from "../config/options.ts";
import { AgentError } from "../core/errors.ts";
import type { TurnOptions } from "../turn/types.ts";

/** The options that the command's flags and the library's arguments have in common. */
export interface TurnArguments
  extends Pick<
    TurnOptions,
    "session" | "model" | "thinking" | "history" | "system" | "memory" | "yes" | "maxSteps" | "mode" | "allow"
  > {
  auto?: boolean;
  readOnly?: boolean;
  tools?: boolean;
}

/** Checks the arguments, and turns them into the options of a turn. */
export function turnOptions(given: TurnArguments): TurnOptions {
  const { session, model, thinking, history, system, memory, yes, maxSteps } = given;
  const wanted = given.auto ? "auto" : checkMode(given.mode);
  if (given.readOnly && wanted && wanted !== "read") {
    const both = given.auto ? "--auto and --read-only" : `readOnly and mode: "${wanted}"`;
    throw new AgentError("usage", `${both} cannot be used together. Choose one.`);
  }
  const mode = given.readOnly ? "read" : wanted;
  const access = given.tools === false ? "none" : undefined;
  return {
    session,
    model,
    thinking,
    history,
    system,
    memory,
    yes,
    maxSteps,
    access,
    mode,
    allow: checkAllowed(given.allow),
  };
}
