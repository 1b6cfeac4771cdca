import type { TurnOptions } from "../agent/state.ts";
import type { ThinkingLevel } from "../core/thinking.ts";

/** The options of all commands, as commander gives them. The config's schema checks their values. */
export interface Flags {
  config?: string;
  session?: string;
  json?: boolean;
  model?: string;
  thinking?: ThinkingLevel;
  history?: boolean;
  system?: string;
  memory?: string;
  yes?: boolean;
  readOnly?: boolean;
  tools?: boolean;
  maxSteps?: number;
  file?: string[];
  schema?: string;
  quiet?: boolean;
  stdin?: boolean;
  dryRun?: boolean;
  turns?: string;
  search?: string;
  days?: string;
}

/** The options of a turn that these flags ask for. */
export function turnOptions(flags: Flags): TurnOptions {
  const { session, model, thinking, history, system, memory, yes, maxSteps } = flags;
  const access = flags.tools === false ? "none" : flags.readOnly ? "read" : undefined;
  return { session, model, thinking, history, system, memory, yes, maxSteps, access };
}
