import { AgentError } from "../core/errors.ts";
import { asObject, asObjects, parseJson } from "../core/json.ts";
import { resumeTurn } from "../turn/resume.ts";
import type { Flags } from "./flags.ts";
import { runAsTurn } from "./run.ts";

/** `agent approve` and `agent deny`. */
export function answerPause(approved: boolean, id: string | undefined, flags: Flags): Promise<void> {
  const parsed = flags.arguments === undefined ? undefined : parseJson(flags.arguments);
  if (flags.arguments !== undefined && (typeof parsed !== "object" || !parsed)) {
    throw new AgentError("usage", `--arguments must be JSON, such as '{"command": "ls"}'. The turn still waits.`);
  }
  const edited = parsed === undefined ? undefined : Array.isArray(parsed) ? asObjects(parsed) : asObject(parsed);
  return runAsTurn(flags, ({ runtime, options, front }) =>
    resumeTurn(runtime, { id, approved, arguments: edited, reason: flags.reason }, options, front),
  );
}
