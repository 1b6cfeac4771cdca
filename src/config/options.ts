/** Checks the options of a command in the same way as the keys of the config. */
import * as v from "valibot";
import { AgentError } from "../core/errors.ts";
import { MODES, type Mode } from "../core/mode.ts";
import { THINKING_CHOICES, type ThinkingChoice } from "../core/thinking.ts";
import { choice, listOf, whole } from "./fields.ts";
import { rule } from "./schema.ts";
import { validate } from "./validate.ts";

function check<T>(name: string, schema: v.GenericSchema<unknown, T>, given: unknown): T | undefined {
  if (given === undefined) return undefined;
  const { success, output, issues } = v.safeParse(schema, given);
  if (!success) throw new AgentError("usage", `${name} ${JSON.stringify(issues[0].input)} ${issues[0].message}`.trim());
  return output;
}

export const checkMode = (given: unknown): Mode | undefined => check("The mode", choice(MODES), given);

export const checkAllowed = (given: unknown): string[] | undefined => check("--allow", listOf(rule), given);

export const checkThinking = (given: unknown): ThinkingChoice | undefined =>
  check("The thinking level", choice(THINKING_CHOICES), given);

/** The value of an option that must be a whole number of at least 1. */
export const countOption = (name: string, value: unknown): number =>
  validate(whole(), value, (_, problem) => problem.replace("the top level", name));
