/** The verdict on reading or writing one file. */

import { dirname } from "node:path";
import type { Effect } from "../core/tool.ts";
import { absolutePath, toolPath } from "../store/paths.ts";
import { isInside } from "../store/real-path.ts";
import type { Places } from "./places.ts";
import { holdsSecrets, isFreeToRead, isInWorkingFolder, isProtected } from "./places.ts";
import { ALLOW, forbidden, type Policy, rulesFor, type Verdict } from "./verdict.ts";

const asPattern = (path: string): string => path.replace(/[*?[\]{}()!+@|\\]/g, "\\$&");

/** Judges the real path. A rule that forbids is also tried on the path as it was written. */
export function judgeFile(tool: string, effect: Effect, written: string, policy: Policy): Verdict {
  const { places, patterns } = policy;
  const path = toolPath(written, places.folder);
  const names = [path, absolutePath(written, places.folder)];
  const rules = rulesFor(policy.rules, tool, effect);
  const byRule = forbidden(
    rules,
    (pattern) => patterns !== undefined && names.some(patterns.forbiddenBy(pattern, places)),
  );
  if (byRule) return byRule;
  if (effect === "read" && isFreeToRead(path, places)) return ALLOW;
  if (effect !== "read" && isProtected(path, places))
    return { decision: "ask", reason: `${path} decides what the agent or git runs.` };

  const isSecret = holdsSecrets(path, places);
  const isOrdinary = isInWorkingFolder(path, places) && !isSecret;
  if (
    rules.allow.some(({ pattern }) =>
      pattern === undefined ? isOrdinary : patterns?.allowsPath(pattern, path, places),
    )
  )
    return ALLOW;
  const reason = isSecret ? `${path} may hold secrets.` : isOrdinary ? `It changes ${path}.` : outside(path, places);
  return {
    decision: "ask",
    reason,
    rules: [`${tool}(${isOrdinary ? `${asPattern(dirname(path))}/**` : asPattern(path)})`],
  };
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
