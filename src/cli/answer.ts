import { AgentError } from "../core/errors.ts";
import { isObject, type JsonObject, parseJson } from "../core/json.ts";
import { resumeTurn } from "../turn/resume.ts";
import type { Flags } from "./flags.ts";
import { runAsTurn } from "./run.ts";

/** The value of --arguments: an object for one call, or a list with one for each call. */
function parseEdited(json: string): JsonObject | JsonObject[] {
  const parsed = parseJson(json);
  if (isObject(parsed) || (Array.isArray(parsed) && parsed.every(isObject))) return parsed;
  throw new AgentError("usage", `--arguments must be JSON, such as '{"command": "ls"}'. The turn still waits.`);
}

/** `agent approve` and `agent deny`. */
export function answerPause(approved: boolean, id: string | undefined, flags: Flags): Promise<void> {
  const edited = flags.arguments === undefined ? undefined : parseEdited(flags.arguments);
  return runAsTurn(flags, ({ runtime, options, front }) =>
    resumeTurn(runtime, { id, approved, arguments: edited, reason: flags.reason }, options, front),
  );
}
