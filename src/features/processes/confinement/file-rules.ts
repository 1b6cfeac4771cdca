/** Turns the `deny` and `ask` rules on files into the paths that a sandbox hides or makes read-only. */
import { existsSync } from "node:fs";
import type { Rule } from "../../../core/rule.ts";
import { extentOf, forbiddenBy } from "../../../policy/file-patterns.ts";
import { guardingRules } from "../../../policy/judge-file.ts";
import type { Policy } from "../../../policy/verdict.ts";
import { SYSTEM_FOLDERS } from "../../../process/sandbox/system-folders.ts";
import { existing, isInAny, overlaps } from "../../../store/path-lists.ts";
import { isInside, realPath } from "../../../store/real-path.ts";

export interface FileRules {
  /** Tests for the paths to hide in the folders that are surveyed. */
  forbids: ((path: string) => boolean)[];
  hidden: string[];
  readOnly: string[];
  /** A rule that no sandbox can hold to. */
  unenforceable?: Rule;
}

interface Reach {
  /** The folders that commands can change. */
  write: string[];
  /** The folders whose every name is looked at before each command. */
  surveyed: string[];
  /** All that commands see, apart from the system's folders. */
  visible: string[];
}

/** A pattern's extent with real paths. `isWhole` says that it covers all that is in its bases. */
function realExtentOf(pattern: string, { places }: Policy): { bases: string[]; isWhole: boolean; plain: string } {
  const { bases, glob, plain } = extentOf(pattern, places);
  return { bases: bases.map(realPath), isWhole: glob === "" || glob === "**", plain };
}

/** A sandbox guards only what exists. That is enough to keep a file from being read, but not from being made. */
export function fileRulesOf(policy: Policy, { write, surveyed, visible }: Reach): FileRules {
  const rules: FileRules = { forbids: [], hidden: [], readOnly: [] };
  const isSeen = (path: string): boolean => overlaps(path, [...SYSTEM_FOLDERS, ...visible]);
  for (const rule of guardingRules(policy.rules, "read")) {
    if (!rule.pattern) return { ...rules, unenforceable: rule };
    const { bases, isWhole, plain } = realExtentOf(rule.pattern, policy);
    const hidesWorkingFolder = isWhole && isInAny(policy.places.folder, bases);
    // Only a survey finds the files that match a glob.
    const hasUnfoundMatches = !isWhole && bases.some((base) => isSeen(base) && !isInAny(base, surveyed));
    if (hidesWorkingFolder || hasUnfoundMatches) return { ...rules, unenforceable: rule };
    rules.forbids.push(forbiddenBy(rule.pattern, policy.places));
    rules.hidden.push(...existing(isWhole ? [...bases, plain] : [plain]).filter(isSeen));
  }
  for (const rule of write.length ? guardingRules(policy.rules, "write") : []) {
    if (!rule.pattern) return { ...rules, unenforceable: rule };
    const { bases, isWhole } = realExtentOf(rule.pattern, policy);
    const inReach = bases.filter((base) => overlaps(base, write));
    const canBeMounted = (base: string): boolean => existsSync(base) && !write.some((folder) => isInside(folder, base));
    if (inReach.length && !(isWhole && inReach.every(canBeMounted))) return { ...rules, unenforceable: rule };
    rules.readOnly.push(...inReach);
  }
  return rules;
}
