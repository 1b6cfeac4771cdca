/** The log holds no secrets, so a call that is read back from it may have a mask where its arguments had one. */
import { isDeepStrictEqual } from "node:util";
import type { CheckedCall } from "../calls/checked-call.ts";
import type { JsonObject } from "../core/json.ts";
import { REDACTED, redact } from "../core/secrets.ts";

/**
 * A call of a paused round, with the arguments that were `shown` if it waited for approval.
 * A secret that a hook puts in again is used. A call whose secret is lost does not run.
 */
export function asPaused(checked: CheckedCall, shown: JsonObject | undefined, secrets: readonly string[]): CheckedCall {
  if (!("tool" in checked)) return checked;
  const { call } = checked;
  const isAsShown = !shown || isDeepStrictEqual(redact(checked.args, secrets), shown);
  if (!call.masked && isAsShown) return checked;
  if (!call.masked && shown && !JSON.stringify(shown).includes(REDACTED)) return { ...checked, args: shown };
  const remedy = shown ? "Give the whole arguments with --arguments, or deny the call." : "Make the call again.";
  return {
    call,
    status: "error",
    output: `The arguments of ${call.name} held a secret, which a pause does not store, so it was not run. ${remedy}`,
  };
}
