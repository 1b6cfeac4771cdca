/** Decides whether a call may run. Among the rules that match, deny beats ask beats allow. */
import type { JsonObject } from "../core/json.ts";
import { matchesWildcard, parseRule } from "../core/rule.ts";
import { effectOf, type Tool } from "../core/tool.ts";
import { judgeFileTool } from "./judge-file.ts";
import { ALLOW, forbidden, type Policy, rulesFor, type Verdict } from "./verdict.ts";

/** The verdict on one call. */
export async function judge(tool: Tool, args: JsonObject, policy: Policy): Promise<Verdict> {
  const all = {
    ...policy.rules,
    allow: [...policy.rules.allow, ...policy.grants.flatMap((grant) => parseRule(grant) ?? [])],
  };
  if (
    Object.values(all)
      .flat()
      .some(({ pattern }) => pattern)
  )
    policy.patterns ??= await import("./file-patterns.ts");
  const effect = effectOf(tool);
  const subject = tool.subject?.(args);
  const mode = policy.mode?.() ?? "ask";
  const isConfined = mode !== "ask" && subject && "command" in subject && (await subject.isConfined?.()) === true;
  if (mode === "read" && !isConfined && effect !== "read" && effect !== "internal")
    return { decision: "deny", reason: "It could change things, and this turn is read-only." };
  if (subject && "path" in subject) return judgeFileTool(tool.name, effect, subject.path, { ...policy, rules: all });
  const rules = rulesFor(all, tool.name, effect);
  if (subject && "url" in subject) return (await import("./judge-url.ts")).judgeUrl(tool.name, subject.url, rules);
  if (subject) {
    const { judgeShell } = await import("./judge-shell.ts");
    return judgeShell(subject.command, rules, { ...policy, rules: all }, isConfined);
  }

  // For any other tool, a pattern is about its text arguments: one must match to forbid, and all to allow.
  const texts = Object.values(args)
    .flat()
    .map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  const isAllowed = rules.allow.some(
    ({ pattern }) => !pattern || (texts.length > 0 && texts.every((text) => matchesWildcard(pattern, text))),
  );
  const byDefault: Verdict = { decision: "ask", reason: "It can change things.", rules: [tool.name] };
  return (
    forbidden(rules, (pattern) => texts.some((text) => matchesWildcard(pattern, text))) ??
    (isAllowed || effect === "read" || effect === "internal" ? ALLOW : byDefault)
  );
}
