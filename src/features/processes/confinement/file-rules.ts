/** The `deny` and `ask` rules on files, as what a sandbox can hold to. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Rule } from "../../../core/rule.ts";
import type { Effect } from "../../../core/tool.ts";
import { forbiddenBy, split } from "../../../policy/file-patterns.ts";
import { type Policy, rulesFor } from "../../../policy/verdict.ts";
import { absolutePath } from "../../../store/paths.ts";
import { isInside, realPath } from "../../../store/real-path.ts";
import { existing } from "./toolchains.ts";

const TOOLS = { read: ["read_file", "search_files"], write: ["write_file", "edit_file"] };
/** The folders of the system, which every sandbox shows. */
const SYSTEM = /^\/($|(usr|etc|opt|s?bin|lib\w*|nix|sys|proc|dev|System|Library|private\/etc)(\/|$))/;

export interface FileRules {
  /** Tests for the paths to hide in the folders that are surveyed. */
  forbids: ((path: string) => boolean)[];
  hidden: string[];
  readOnly: string[];
  /** A rule that no sandbox can hold to. */
  unenforceable?: Rule;
}

/** The folders that commands can change, those whose every name is surveyed, and all that they see. */
export type Reach = Record<"write" | "surveyed" | "visible", string[]>;

const forbidding = ({ rules }: Policy, effect: Effect & keyof typeof TOOLS): Set<Rule> =>
  new Set(TOOLS[effect].map((tool) => rulesFor(rules, tool, effect)).flatMap(({ deny, ask }) => [...deny, ...ask]));

const overlaps = (path: string, folders: string[]): boolean =>
  folders.some((folder) => isInside(path, folder) || isInside(folder, path));

/** Where a pattern starts, whether it covers all that is there, and the path that it spells if read as no glob. */
function extentOf(pattern: string, { places }: Policy): { bases: string[]; isWhole: boolean; plain: string } {
  const { base, glob } = split(pattern, places);
  const bases = pattern.startsWith("/") && !existsSync(base) ? [base, join(places.folder, base)] : [base];
  const plain = absolutePath(pattern, places.folder, places.home);
  return { bases: bases.map(realPath), isWhole: glob === "" || glob === "**", plain };
}

/** A sandbox guards only what exists. That is enough to keep a file from being read, but not from being made. */
export function fileRulesOf(policy: Policy, { write, surveyed, visible }: Reach): FileRules {
  const rules: FileRules = { forbids: [], hidden: [], readOnly: [] };
  for (const rule of forbidding(policy, "read")) {
    if (!rule.pattern) return { ...rules, unenforceable: rule };
    const { bases, isWhole, plain } = extentOf(rule.pattern, policy);
    const isBeyond = (base: string): boolean =>
      !surveyed.some((folder) => isInside(base, folder)) && (SYSTEM.test(base) || overlaps(base, visible));
    const coversAll = isWhole && bases.some((base) => isInside(policy.places.folder, base));
    if (coversAll || (!isWhole && bases.some(isBeyond))) return { ...rules, unenforceable: rule };
    rules.forbids.push(forbiddenBy(rule.pattern, policy.places));
    const named = existing(isWhole ? [...bases, plain] : [plain]);
    rules.hidden.push(...named.filter((path) => SYSTEM.test(path) || overlaps(path, visible)));
  }
  for (const rule of write.length ? forbidding(policy, "write") : []) {
    if (!rule.pattern) return { ...rules, unenforceable: rule };
    const { bases, isWhole } = extentOf(rule.pattern, policy);
    const inReach = bases.filter((base) => overlaps(base, write));
    const canBeFixed = (base: string): boolean => existsSync(base) && !write.some((folder) => isInside(folder, base));
    if (inReach.length && !(isWhole && inReach.every(canBeFixed))) return { ...rules, unenforceable: rule };
    rules.readOnly.push(...inReach);
  }
  return rules;
}
