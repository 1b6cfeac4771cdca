/** From a call as the model wrote it to one that may run: validate, hooks, rules, approval. */

import denied from "../../prompts/notes/denied.md?raw";
import { abortable } from "../core/abort.ts";
import type { FileVersion, ToolCallEntry, ToolStatus } from "../core/entries.ts";
import { attempt, messageOf } from "../core/errors.ts";
import type { ApprovalRequest, FrontEnd } from "../core/events.ts";
import type { CallPolicy, Decision } from "../core/extension.ts";
import { asObject, asString, type JsonObject, parseJson } from "../core/json.ts";
import { redact } from "../core/secrets.ts";
import { clip, fill } from "../core/text.ts";
import { effectOf, type Tool, type UrlContext } from "../core/tool.ts";
import { hostOf } from "../policy/hosts.ts";
import { judge } from "../policy/judge.ts";
import { ALLOW, type Policy, strictest, type Verdict } from "../policy/verdict.ts";
import { awaitForeign, beforeTool, type HookScope } from "./hooks.ts";

/** What is needed of a turn to check and judge its calls. */
export interface PermitScope extends HookScope {
  tools: Tool[];
  policy: Policy;
  policies: CallPolicy[];
  folder: string;
  secrets: string[];
  front: Pick<FrontEnd, "approve">;
  /** The sub-agent whose turn this is. */
  agent?: string;
  /** The turn can get no approval. */
  isRestricted: boolean;
  /** `--yes` was given. */
  approvesAll: boolean;
}

export interface ValidCall {
  call: ToolCallEntry;
  tool: Tool;
  args: JsonObject;
  /** A person has approved exactly these arguments. */
  isApproved?: boolean;
  isEdited?: boolean;
  /** It is a redirect within a host that was permitted, so the rules need not ask again. */
  staysOnHost?: boolean;
  /** The file that the call changes, as it was when that person was asked. */
  basis?: FileVersion;
}

/** A call that will not run, and what the model is told. */
export interface RefusedCall {
  call: ToolCallEntry;
  status: ToolStatus;
  output: string;
}

export type CheckedCall = ValidCall | RefusedCall;

/** A refusal that reads as a denial. */
const deny = (call: ToolCallEntry, reason: string): RefusedCall => ({
  call,
  status: "denied",
  output: fill(denied, { reason: reason.replace(/(?<![.!?])$/, ".") }),
});

/** The person's no. */
export const refusedByUser = (call: ToolCallEntry, reason?: string): RefusedCall =>
  deny(call, reason ? `The user said no: ${reason}` : "The user said no.");

/** Validates a call and passes it by the hooks. A bad call is an error for the model, never for the turn. */
export async function checkCall(
  scope: PermitScope,
  call: ToolCallEntry,
  args: unknown = parseJson(call.arguments),
): Promise<CheckedCall> {
  const fault = (output: string): RefusedCall => ({ call, status: "error", output });
  const tool = scope.tools.find(({ name }) => name === call.name);
  if (!tool)
    return fault(
      `There is no tool "${clip(redact(call.name, scope.secrets), 80)}". The tools are: ${scope.tools.map(({ name }) => name).join(", ") || "none"}.`,
    );
  const { faultsIn, readArguments } = await import("./arguments.ts");
  try {
    const meant = readArguments(tool, args, redact(call.arguments, scope.secrets));
    if (typeof meant === "string") return fault(meant);
    const hooked = await beforeTool(scope, { name: tool.name, arguments: meant });
    if ("block" in hooked) return deny(call, hooked.block);
    const afterHooks = hooked.arguments === meant ? "" : faultsIn(tool, hooked.arguments);
    return afterHooks
      ? fault(`A hook gave ${tool.name} wrong arguments. ${afterHooks}`)
      : { call, tool: judgingRedirects(scope, { call, tool, args: hooked.arguments }), args: hooked.arguments };
  } catch (error) {
    scope.signal.throwIfAborted();
    return fault(`The schema of ${tool.name} cannot be used: ${messageOf(error)}`);
  }
}

/** The call's tool. If the call is about a URL, the tool runs with a way to have each redirect judged. */
function judgingRedirects(scope: PermitScope, { call, tool, args }: ValidCall): Tool {
  if (!("url" in (tool.subject?.(args) ?? {}))) return tool;
  const refusalOfRedirect: UrlContext["refusalOfRedirect"] = async (from, to) => {
    const next = { ...args, url: to.href };
    const hooked = await beforeTool(scope, { name: tool.name, arguments: next });
    if ("block" in hooked) return hooked.block;
    const staysOnHost = hostOf(from) === hostOf(to);
    const { decision, reason } = await verdictOn(scope, { call, tool, args: next, staysOnHost });
    if (decision === "deny") return reason;
    const isSettled = decision === "allow" && hooked.arguments.url === to.href;
    return isSettled ? undefined : `Call ${tool.name} with that URL to ask for it.`;
  };
  return { ...tool, run: (given, context) => tool.run(given, Object.assign(context, { refusalOfRedirect })) };
}

const DECISIONS: Decision[] = ["allow", "ask", "deny"];

interface Judgement {
  /** What the rules said, and how things stood then. */
  rules?: { verdict: Verdict; standing: string };
  policies?: Verdict[];
}

const judgements = new WeakMap<ValidCall, Judgement>();

async function policyVerdicts(scope: PermitScope, { tool, args }: ValidCall): Promise<Verdict[]> {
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
 * A call is judged once. Only the rules look again, if an earlier call of the round has acted (it may have moved a
 * link) or the person has granted more or changed the mode.
 */
export async function verdictOn(scope: PermitScope, checked: ValidCall, callsThatActed = 0): Promise<Verdict> {
  const { tool, args, isApproved } = checked;
  const known = judgements.get(checked) ?? {};
  judgements.set(checked, known);
  const standing = `${callsThatActed} ${scope.policy.grants.length} ${scope.policy.mode?.()}`;
  try {
    if (known.rules?.standing !== standing) known.rules = { standing, verdict: await judge(tool, args, scope.policy) };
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
  return verdict.needsPerson
    ? { decision: "deny", reason: `${verdict.reason} A deny rule might apply. Write the command out plainly.` }
    : ALLOW;
}

/** The change that a call would make; undefined if it is not that kind of call or is going to fail. */
export const diffOf = async (
  tool: Pick<Tool, "diff" | "subject"> | undefined,
  args: JsonObject,
  folder: string,
): Promise<string | undefined> => tool?.diff?.(args, folder).catch(() => undefined);

/** The file that a call would change, as it is now. */
export const basisOf = ({ tool, args }: ValidCall, folder: string): FileVersion | undefined =>
  attempt(() => tool.basis?.(args, folder));

/** What a person is shown of a call: its diff, its command, its URL, or else its arguments. */
export async function detailOf(
  tool: Pick<Tool, "diff" | "subject"> | undefined,
  args: JsonObject,
  folder: string,
): Promise<Pick<ApprovalRequest, "detail" | "isDiff">> {
  const diff = await diffOf(tool, args, folder);
  const subject = tool?.subject?.(args);
  if (subject && "url" in subject) return { detail: subject.url, isDiff: false };
  return {
    detail: diff || (subject && "command" in subject ? subject.command : JSON.stringify(args, null, 2)),
    isDiff: Boolean(diff),
  };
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
  // While it waited its turn, an answer to another question may have allowed it.
  const inItsTurn = async (): Promise<CheckedCall> => {
    scope.signal.throwIfAborted();
    return decide(await verdictOn(scope, checked, callsThatActed));
  };
  return abortable(oneAtATime(approve, inItsTurn), scope.signal);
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
