/** Verdicts, the rules that they come from, and how both are combined. */
import type { Decision } from "../core/extension.ts";
import type { Mode } from "../core/mode.ts";
import { matchesWildcard, type Rule } from "../core/rule.ts";
import type { Effect } from "../core/tool.ts";
import type { Places } from "./places.ts";

export interface Verdict {
  decision: Decision;
  reason: string;
  /** Narrow rules that would allow such calls. Absent if none can. */
  rules?: string[];
  /** A `deny` rule might apply, so `--yes` is not enough. */
  needsPerson?: boolean;
  /** How the model can do without that person, where writing the line out would not help. */
  remedy?: string;
}

export type Rules = Record<Decision, Rule[]>;

export interface Policy {
  places: Places;
  rules: Rules;
  /** Rules allowed for this process only. The list grows while a turn runs. */
  grants: string[];
  /** The mode now. It may change while a turn runs. Default: ask. */
  mode?(): Mode;
  /** The code that matches file patterns. It is slow to load, so it is here only once some rule has a pattern. */
  patterns?: typeof import("./file-patterns.ts");
}

export const ALLOW: Verdict = { decision: "allow", reason: "" };

/** The rules that are about a tool, by its name or by its effect. */
export function rulesFor(rules: Rules, name: string, effect: Effect): Rules {
  const isAbout = (rule: Rule): boolean => rule.name === effect || matchesWildcard(rule.name, name.toLowerCase());
  return { allow: rules.allow.filter(isAbout), ask: rules.ask.filter(isAbout), deny: rules.deny.filter(isAbout) };
}

/** The `ask` and `deny` rules that are about any of these tools, which share an effect. */
export function rulesAgainst(rules: Rules, tools: string[], effect: Effect): Rules {
  const about = tools.map((tool) => rulesFor(rules, tool, effect));
  const all = (kind: "ask" | "deny"): Rule[] => [...new Set(about.flatMap((each) => each[kind]))];
  return { allow: [], ask: all("ask"), deny: all("deny") };
}

/** The rules that forbid or ask, strictest first. */
export const forbidding = ({ deny, ask }: Rules): Rule[] => [...deny, ...ask];

/**
 * The verdict of the first `deny` rule that applies, or else of the first `ask` rule.
 * A rule with no pattern always applies.
 */
export function forbidden(rules: Rules, matches: (pattern: string) => boolean): Verdict | undefined {
  for (const decision of ["deny", "ask"] as const) {
    const rule = rules[decision].find(({ pattern }) => pattern === undefined || matches(pattern));
    if (rule) return { decision, reason: `The rule "${rule.written}" ${decision === "deny" ? "forbids it" : "asks"}.` };
  }
  return undefined;
}

/** The strictest of several verdicts. It offers rules only if they would settle every question among them. */
export function strictest(verdicts: Verdict[]): Verdict {
  const denial = verdicts.find(({ decision }) => decision === "deny");
  const questions = verdicts.filter(({ decision }) => decision === "ask");
  const [first] = [...questions.filter(({ rules }) => !rules), ...questions];
  if (denial || !first) return denial ?? ALLOW;
  const rules = first.rules && [...new Set(questions.flatMap((question) => question.rules ?? []))];
  const hardest = questions.find(({ needsPerson }) => needsPerson);
  return { ...first, rules, needsPerson: Boolean(hardest), remedy: hardest?.remedy };
}
