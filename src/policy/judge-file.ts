/** The verdict on reading or writing one file. */

import { existsSync } from "node:fs";
import type { Rule } from "../core/rule.ts";
import type { Effect } from "../core/tool.ts";
import { absolutePath, toolPath } from "../store/paths.ts";
import { isInside } from "../store/real-path.ts";
import type { Places } from "./places.ts";
import { holdsSecrets, instructsAgents, isFreeToRead, isInWorkingFolder, isProtected } from "./places.ts";
import {
  ALLOW,
  forbidden,
  forbidding,
  type Policy,
  type Rules,
  rulesAgainst,
  rulesFor,
  strictest,
  type Verdict,
} from "./verdict.ts";

const asPattern = (path: string): string => path.replace(/[*?[\]{}()!+@|\\]/g, "\\$&");

/** A path that a rule keeps from one of these tools is also kept from every other tool with the same effect. */
const FILE_TOOLS: Partial<Record<Effect, string[]>> = { read: ["read_file"], write: ["write_file", "edit_file"] };

/** The `ask` and `deny` rules that keep certain paths from being read, or from being changed. */
export function pathRules(rules: Rules, effect: Effect): Rules {
  const { ask, deny } = rulesAgainst(rules, FILE_TOOLS[effect] ?? [], effect);
  return { allow: [], ask: ask.filter(({ pattern }) => pattern), deny: deny.filter(({ pattern }) => pattern) };
}

/** The `ask` and `deny` rules that can stop a file tool: its own, and the path rules of its effect. */
export function rulesAgainstFileTool(rules: Rules, tool: string, effect: Effect): Rules {
  const [own, shared] = [rulesFor(rules, tool, effect), pathRules(rules, effect)];
  return { allow: [], ask: [...own.ask, ...shared.ask], deny: [...own.deny, ...shared.deny] };
}

/** The `ask` and `deny` rules that hide paths from a search, or that keep them from being changed by any file tool. */
export const guardingRules = (rules: Rules, effect: "read" | "write"): Rule[] =>
  forbidding(
    rulesAgainst(rules, [...(FILE_TOOLS[effect] ?? []), ...(effect === "read" ? ["search_files"] : [])], effect),
  );

/**
 * Gives the verdict of the rule that forbids a path, if one does. A path counts both as it was written and where it
 * really leads. The patterns are resolved once, as a command may name thousands of files.
 */
export function pathJudge(rules: Rules, { places, patterns }: Policy): (written: string) => Verdict | undefined {
  const tests = new Map(
    forbidding(rules).map(({ pattern }) => [pattern, pattern ? patterns?.forbiddenBy(pattern, places) : undefined]),
  );
  return (written) => {
    const names = tests.size ? [toolPath(written, places.folder), absolutePath(written, places.folder)] : [];
    return forbidden(rules, (pattern) => names.some((name) => tests.get(pattern)?.(name)));
  };
}

/** Judges a file tool's call. Changing a file shows what it holds, in the diff or in an error, so it reads it too. */
export function judgeFileTool(tool: string, effect: Effect, written: string, policy: Policy): Verdict {
  const reveals = effect === "write" && existsSync(toolPath(written, policy.places.folder));
  const asRead = reveals ? pathJudge(pathRules(policy.rules, "read"), policy)(written) : undefined;
  return strictest([judgeFile(tool, effect, written, policy), asRead ?? ALLOW]);
}

/** The verdict on one access to a file, which is judged where its path really leads. */
export function judgeFile(tool: string, effect: Effect, written: string, policy: Policy): Verdict {
  const { places, patterns } = policy;
  const path = toolPath(written, places.folder);
  const byRule = pathJudge(rulesAgainstFileTool(policy.rules, tool, effect), policy)(written);
  if (byRule) return byRule;
  if (effect === "read" && isFreeToRead(path, places)) return ALLOW;
  if (effect !== "read" && isProtected(path, places))
    return { decision: "ask", reason: `${path} decides what the agent or git runs.` };

  const isSecret = holdsSecrets(path, places);
  const isOrdinary = isInWorkingFolder(path, places) && !isSecret;
  const isEveryday = (): boolean => isOrdinary && !instructsAgents(path, places);
  if (policy.mode?.() === "auto" && isEveryday()) return ALLOW;
  // A rule with no pattern covers the ordinary files of the working folder.
  const covers = ({ pattern }: Rule): boolean =>
    pattern === undefined ? isOrdinary : Boolean(patterns?.allowsPath(pattern, path, places));
  if (rulesFor(policy.rules, tool, effect).allow.some(covers)) return ALLOW;
  const reason = isSecret ? `${path} may hold secrets.` : isOrdinary ? `It changes ${path}.` : outside(path, places);
  const alikeTools = FILE_TOOLS[effect]?.includes(tool) ? FILE_TOOLS[effect] : [tool];
  return { decision: "ask", reason, rules: isEveryday() ? alikeTools : [`${tool}(${asPattern(path)})`] };
}

/**
 * A test for the real paths that a search must pass over: secrets, the home folder from above, and what a rule keeps
 * from reading. The rules are resolved once, as a search asks about every file.
 */
export function hiddenPaths({ places, rules, patterns }: Policy): (path: string) => boolean {
  const tests = guardingRules(rules, "read").flatMap(({ pattern }) =>
    pattern && patterns ? patterns.forbiddenBy(pattern, places) : [],
  );
  return (path) => tests.some((forbids) => forbids(path)) || path === places.home || holdsSecrets(path, places);
}

const outside = (path: string, { folder }: Places): string =>
  isInside(path, folder)
    ? `${folder} is too wide to count as a working folder.`
    : `${path} is outside the working folder.`;
