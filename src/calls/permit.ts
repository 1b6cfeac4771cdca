/** Acts on the verdict on a call: lets it run, refuses it, or asks the person. */
import { abortable } from "../core/abort.ts";
import type { ApprovalRequest, FrontEnd } from "../core/events.ts";
import { asObject, asString } from "../core/json.ts";
import { redact } from "../core/secrets.ts";
import type { Verdict } from "../policy/verdict.ts";
import type { CheckScope } from "./check.ts";
import { type CheckedCall, deny, refusedByUser, type ValidCall } from "./checked-call.ts";
import { awaitForeign } from "./hooks.ts";
import { verdictOn } from "./judge-call.ts";
import { basisOf, detailOf } from "./preview.ts";

/** What is needed of a turn to check its calls and to ask about them. */
export interface PermitScope extends CheckScope {
  folder: string;
  front: Pick<FrontEnd, "approve">;
  /** The sub-agent whose turn this is. */
  agent?: string;
}

/** The call if it may run now, asking the person where needed; otherwise its refusal. */
export async function permit(scope: PermitScope, checked: CheckedCall, callsThatActed: number): Promise<CheckedCall> {
  if (!("tool" in checked)) return checked;
  const { approve } = scope.front;
  const decide = async (verdict: Verdict): Promise<CheckedCall> => {
    if (verdict.decision !== "ask") return verdict.decision === "allow" ? checked : deny(checked.call, verdict.reason);
    if (!approve) return deny(checked.call, `${verdict.reason} That needs approval, and nobody is there to give it.`);
    const basis = basisOf(checked, scope.folder);
    const request = { ...(await approvalRequest(scope, checked, verdict)), folder: scope.folder };
    const answer = await awaitForeign(scope, () => approve(request, scope.signal));
    const { approved, reason } = asObject(answer);
    return answer === true || approved === true ? { ...checked, basis } : refusedByUser(checked.call, asString(reason));
  };
  const verdict = await verdictOn(scope, checked, callsThatActed);
  if (verdict.decision !== "ask" || !approve) return decide(verdict);
  // While this question waited in line, the answer to another one may have allowed the call.
  const judgeAgainAndAsk = async (): Promise<CheckedCall> => {
    scope.signal.throwIfAborted();
    return decide(await verdictOn(scope, checked, callsThatActed));
  };
  return abortable(oneAtATime(approve, judgeAgainAndAsk), scope.signal);
}

const questions = new WeakMap<NonNullable<FrontEnd["approve"]>, Promise<unknown>>();

/** Sub-agents run side by side, and a person answers one question at a time. */
function oneAtATime<T>(person: NonNullable<FrontEnd["approve"]>, ask: () => Promise<T>): Promise<T> {
  const answer = (questions.get(person) ?? Promise.resolve()).then(ask, ask);
  questions.set(person, answer);
  return answer;
}

async function approvalRequest(
  scope: PermitScope,
  { call, tool, args }: ValidCall,
  { reason, rules = [] }: Verdict,
): Promise<ApprovalRequest> {
  const detail = await detailOf(tool, args, scope.folder);
  // A rule that spells a secret would be saved in the config, or saved masked and match nothing.
  const holdsSecret = rules.some((rule) => redact(rule, scope.secrets) !== rule);
  const shown = redact({ arguments: args, reason, ...detail }, scope.secrets);
  return { id: call.id, name: tool.name, ...shown, rules: holdsSecret ? [] : rules, agent: scope.agent };
}
