/** Applies a person's answer to the calls of a paused round. */

import { isDeepStrictEqual } from "node:util";
import { checkCall } from "../calls/check.ts";
import { type CheckedCall, refusedByUser } from "../calls/checked-call.ts";
import type { PermitScope } from "../calls/permit.ts";
import { basisOf } from "../calls/preview.ts";
import type { PendingCall, ToolCallEntry } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { PauseAnswer } from "../core/events.ts";
import { asArray, isObject, type JsonObject } from "../core/json.ts";
import { REDACTED, redact } from "../core/secrets.ts";

/**
 * The round's calls with the answer applied.
 * They meet the hooks and the rules again, and what runs is what was shown.
 */
export async function applyAnswer(
  scope: PermitScope,
  calls: ToolCallEntry[],
  pending: PendingCall[],
  { approved, reason, arguments: written }: PauseAnswer,
): Promise<CheckedCall[]> {
  const edits = written === undefined ? [] : isObject(written) ? [written] : asArray(written);
  if (written !== undefined && edits.length !== pending.length) {
    throw new AgentError(
      "usage",
      `The new arguments must be ${pending.length === 1 ? "one JSON object" : `a list of ${pending.length} objects, one for each call that waits`}.`,
    );
  }
  const checked: CheckedCall[] = [];
  for (const [position, call] of calls.entries()) {
    const index = pending.findIndex((each) => each.position === position);
    const edit = edits[index];
    const { arguments: shown, basis } = pending[index] ?? {};
    const fresh = index >= 0 && !approved ? refusedByUser(call, reason) : await checkCall(scope, call, edit);
    const result = edit ? fresh : asPaused(fresh, shown, scope.secrets);
    if (shown && "status" in result && result.status === "error")
      throw new AgentError("usage", `${result.output} The turn still waits.`);
    if (shown && "tool" in result) {
      const isOtherFile = edit && basisOf(result, scope.folder)?.path !== basis?.path;
      checked.push({
        ...result,
        isApproved: true,
        isEdited: edit !== undefined,
        basis: isOtherFile ? undefined : basis,
      });
    } else checked.push(result);
  }
  return checked;
}

/**
 * A call of a paused round, with the arguments that were `shown` if it waited for approval.
 * The log holds no secrets, so those arguments may have a mask in them. Such a call runs only if a hook has put the
 * secret back in.
 */
function asPaused(checked: CheckedCall, shown: JsonObject | undefined, secrets: readonly string[]): CheckedCall {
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
