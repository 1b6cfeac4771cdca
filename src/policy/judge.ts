/** Decides whether a call may run. Among the rules that match, deny beats ask beats allow. */
import type { JsonObject } from "../core/json.ts";
import { matchesWildcard, parseRule } from "../core/rule.ts";
import { effectOf, type Tool } from "../core/tool.ts";
import { judgeFileTool } from "./judge-file.ts";
import { ALLOW, forbidden, forbidding, type Policy, type Rules, rulesFor, type Verdict } from "./verdict.ts";

/** The verdict on one call. `approvesAll` says that a question would be answered with yes, so none need be found. */
export async function judge(tool: Tool, args: JsonObject, policy: Policy, approvesAll = false): Promise<Verdict> {
  const effect = effectOf(tool);
  const subject = tool.subject?.(args);
  const mode = policy.mode?.() ?? "ask";
  const isCommand = subject !== undefined && "command" in subject;
  const isConfined = mode !== "ask" && isCommand && (await subject.isConfined?.()) === true;
  if (mode === "read" && !isConfined && effect !== "read" && effect !== "internal")
    return { decision: "deny", reason: "It could change things, and this turn is read-only." };
  // Nothing could stop this command, so the shell parser is not loaded.
  if (isCommand && (isConfined || approvesAll) && !forbidding(policy.rules).length) return ALLOW;

  const granted = policy.grants.flatMap((grant) => parseRule(grant) ?? []);
  const all = { ...policy.rules, allow: [...policy.rules.allow, ...granted] };
  const hasPatterns = [...all.allow, ...forbidding(all)].some(({ pattern }) => pattern);
  if (hasPatterns) policy.patterns ??= await import("./file-patterns.ts");
  const withGrants = { ...policy, rules: all };
  const rules = rulesFor(all, tool.name, effect);
  if (!subject) return judgeArguments(tool, args, rules);
  if ("path" in subject) return judgeFileTool(tool.name, effect, subject.path, withGrants);
  if ("url" in subject) return (await import("./judge-url.ts")).judgeUrl(tool.name, subject.url, rules);
  return (await import("./judge-shell.ts")).judgeShell(subject.command, rules, withGrants, isConfined);
}

/**
 * Judges a tool that is about no file, URL or command. An `ask` or `deny` rule applies if any argument matches its
 * pattern. An `allow` rule applies only if every argument does.
 */
function judgeArguments(tool: Tool, args: JsonObject, rules: Rules): Verdict {
  const texts = Object.values(args)
    .flat()
    .map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  const byRule = forbidden(rules, (pattern) => texts.some((text) => matchesWildcard(pattern, text)));
  if (byRule) return byRule;
  const isHarmless = ["read", "internal"].includes(effectOf(tool));
  const isAllowed = rules.allow.some(
    ({ pattern }) => !pattern || (texts.length > 0 && texts.every((text) => matchesWildcard(pattern, text))),
  );
  return isHarmless || isAllowed ? ALLOW : { decision: "ask", reason: "It can change things.", rules: [tool.name] };
}
