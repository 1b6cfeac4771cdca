/** Combines what the rules, the extensions' policies and the turn's options say of a call. */
import { messageOf } from "../core/errors.ts";
import type { CallPolicy, Decision } from "../core/extension.ts";
import { effectOf } from "../core/tool.ts";
import { judge } from "../policy/judge.ts";
import { ALLOW, type Policy, strictest, type Verdict } from "../policy/verdict.ts";
import type { ValidCall } from "./checked-call.ts";
import { awaitForeign, type HookScope } from "./hooks.ts";

/** What is needed of a turn to judge its calls. */
export interface JudgeScope extends HookScope {
  policy: Policy;
  policies: CallPolicy[];
  /** The turn can get no approval. */
  isRestricted: boolean;
  /** `--yes` was given. */
  approvesAll: boolean;
}

const DECISIONS: Decision[] = ["allow", "ask", "deny"];

interface Judgement {
  /** What the rules said. It holds for as long as `circumstances` stays the same. */
  rules?: { verdict: Verdict; circumstances: string };
  policies?: Verdict[];
}

const judgements = new WeakMap<ValidCall, Judgement>();

async function policyVerdicts(scope: JudgeScope, { tool, args }: ValidCall): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  for (const policy of scope.policies) {
    const call = { name: tool.name, arguments: structuredClone(args), effect: effectOf(tool) };
    const answer = (await awaitForeign(scope, () => policy(call, scope.hookContext))) ?? "allow";
    const { decision, reason = "A policy says so." } = typeof answer === "string" ? { decision: answer } : answer;
    if (!DECISIONS.includes(decision)) throw new Error(`a policy answered ${JSON.stringify(answer)}`);
    verdicts.push({ decision, reason });
  }
  return verdicts;
}

/**
 * The strictest answer of the rules and the policies, with this turn's restrictions and `--yes` applied.
 * The policies are asked once for each call. The rules are asked again if the person has granted more or changed the
 * mode, or if an earlier call of the round has acted, because that call may have moved a link.
 */
export async function verdictOn(scope: JudgeScope, checked: ValidCall, callsThatActed = 0): Promise<Verdict> {
  const { tool, args, isApproved } = checked;
  const known = judgements.get(checked) ?? {};
  judgements.set(checked, known);
  const circumstances = `${callsThatActed} ${scope.policy.grants.length} ${scope.policy.mode?.()}`;
  try {
    if (known.rules?.circumstances !== circumstances)
      known.rules = {
        circumstances,
        verdict: await judge(tool, args, scope.policy, scope.approvesAll && !scope.isRestricted),
      };
    known.policies ??= await policyVerdicts(scope, checked);
  } catch (error) {
    scope.signal.throwIfAborted();
    known.policies = [{ decision: "deny", reason: `It could not be judged: ${messageOf(error)}` }];
  }
  const byRules = known.rules?.verdict ?? ALLOW;
  const verdict = strictest([checked.staysOnHost && byRules.decision === "ask" ? ALLOW : byRules, ...known.policies]);
  if (verdict.decision !== "ask") return verdict;
  if (scope.isRestricted || scope.policy.mode?.() === "read")
    return { decision: "deny", reason: `${verdict.reason} That needs approval, which this read-only turn cannot get.` };
  if (isApproved) return ALLOW;
  if (!scope.approvesAll) return verdict;
  const {
    needsPerson,
    reason,
    remedy = "Write out its commands and paths, without variables or substitutions.",
  } = verdict;
  return needsPerson ? { decision: "deny", reason: `${reason} A deny rule might apply. ${remedy}` } : ALLOW;
}
