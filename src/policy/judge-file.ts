/** The verdict on reading or writing one file. */

import { existsSync } from "node:fs";
import type { Effect } from "../core/tool.ts";
import { absolutePath, toolPath } from "../store/paths.ts";
import { isInside } from "../store/real-path.ts";
import type { Places } from "./places.ts";
import { holdsSecrets, instructsAgents, isFreeToRead, isInWorkingFolder, isProtected } from "./places.ts";
import { ALLOW, forbidden, type Policy, type Rules, rulesFor, strictest, type Verdict } from "./verdict.ts";

const asPattern = (path: string): string => path.replace(/[*?[\]{}()!+@|\\]/g, "\\$&");

/** A path that is kept from one of these tools is kept from every other way to the same effect. */
const STANDS_FOR: Partial<Record<Effect, string[]>> = { read: ["read_file"], write: ["write_file", "edit_file"] };

/** The `ask` and `deny` rules that have a pattern and keep paths from an effect. */
export function pathRules(rules: Rules, effect: Effect): Rules {
  const about = (STANDS_FOR[effect] ?? []).map((tool) => rulesFor(rules, tool, effect));
  const withPattern = (kind: "ask" | "deny") => about.flatMap((each) => each[kind]).filter(({ pattern }) => pattern);
  return { allow: [], ask: withPattern("ask"), deny: withPattern("deny") };
}

/** The verdict of a rule that forbids a path, whether as it was written or where it really leads. */
export function forbiddenPath(rules: Rules, written: string, { places, patterns }: Policy): Verdict | undefined {
  const names = [toolPath(written, places.folder), absolutePath(written, places.folder)];
  return forbidden(rules, (pattern) => patterns !== undefined && names.some(patterns.forbiddenBy(pattern, places)));
}

/** Judges a file tool's call. Changing a file shows what it holds, in the diff or in an error, so it reads it too. */
export function judgeFileTool(tool: string, effect: Effect, written: string, policy: Policy): Verdict {
  const reveals = effect === "write" && existsSync(toolPath(written, policy.places.folder));
  const asRead = reveals ? forbiddenPath(pathRules(policy.rules, "read"), written, policy) : undefined;
  return strictest([judgeFile(tool, effect, written, policy), asRead ?? ALLOW]);
}

/** The verdict of an `ask` or `deny` rule that is about this tool, or that keeps the path from its effect. */
export function forbiddenFile(tool: string, effect: Effect, written: string, policy: Policy): Verdict | undefined {
  const own = rulesFor(policy.rules, tool, effect);
  const { ask, deny } = pathRules(policy.rules, effect);
  return forbiddenPath({ allow: [], ask: [...own.ask, ...ask], deny: [...own.deny, ...deny] }, written, policy);
}

/** Judges the real path. */
export function judgeFile(tool: string, effect: Effect, written: string, policy: Policy): Verdict {
  const { places, patterns } = policy;
  const path = toolPath(written, places.folder);
  const rules = rulesFor(policy.rules, tool, effect);
  const byRule = forbiddenFile(tool, effect, written, policy);
  if (byRule) return byRule;
  if (effect === "read" && isFreeToRead(path, places)) return ALLOW;
  if (effect !== "read" && isProtected(path, places))
    return { decision: "ask", reason: `${path} decides what the agent or git runs.` };

  const isSecret = holdsSecrets(path, places);
  const isOrdinary = isInWorkingFolder(path, places) && !isSecret;
  if (isOrdinary && policy.mode?.() === "auto" && !instructsAgents(path, places)) return ALLOW;
  if (
    rules.allow.some(({ pattern }) =>
      pattern === undefined ? isOrdinary : patterns?.allowsPath(pattern, path, places),
    )
  )
    return ALLOW;
  const reason = isSecret ? `${path} may hold secrets.` : isOrdinary ? `It changes ${path}.` : outside(path, places);
  // A rule with no pattern covers the working folder.
  const fileTools = STANDS_FOR[effect]?.includes(tool) ? STANDS_FOR[effect] : [tool];
  const isEveryday = isOrdinary && !instructsAgents(path, places);
  return { decision: "ask", reason, rules: isEveryday ? fileTools : [`${tool}(${asPattern(path)})`] };
}

/**
 * A test for the real paths that a search must pass over: secrets, the home folder from above, and what a rule keeps
 * from reading. The rules are resolved once, as a search asks about every file.
 */
export function hiddenPaths({ places, rules, patterns }: Policy): (path: string) => boolean {
  const readers = ["read_file", "search_files"].map((tool) => rulesFor(rules, tool, "read"));
  const forbidding = new Set(readers.flatMap(({ deny, ask }) => [...deny, ...ask]));
  const tests = [...forbidding].flatMap(({ pattern }) =>
    pattern && patterns ? patterns.forbiddenBy(pattern, places) : [],
  );
  return (path) => tests.some((forbids) => forbids(path)) || path === places.home || holdsSecrets(path, places);
}

const outside = (path: string, { folder }: Places): string =>
  isInside(path, folder)
    ? `${folder} is too wide to count as a working folder.`
    : `${path} is outside the working folder.`;
