/**
 * Finds out whether a command may reach a forbidden file that the line does not name, as `grep -r word .` and
 * `cat "$file"` do. Only programs that are known to show, copy or change files are looked at.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../core/errors.ts";
import type { Rule } from "../core/rule.ts";
import { toolPath } from "../store/paths.ts";
import { pathRules } from "./judge-file.ts";
import { type Folders, filesNamedBy, isUnknown } from "./named-files.ts";
import { entersFolders, searchesHere, transferIn, wordsRevealed, wordsWritten } from "./programs.ts";
import { leftOutBy, type NameTest } from "./search-filters.ts";
import type { ShellCommand } from "./shell-line.ts";
import { ALLOW, forbidding, type Policy, type Verdict } from "./verdict.ts";

/** A folder with more names than this is assumed to hold a forbidden file, so that judging stays quick. */
const MOST_NAMES = 50_000;
/** Stands for the names that `xargs` or `find` will add. */
const ADDED_NAMES = "{}";

const NARROWER = {
  read: "Name a narrower folder, leave the file out with grep --exclude=NAME or rg -g '!NAME', or use search_files.",
  write: "Name a narrower folder, or name the files one by one.",
};

/** A question if the command may reach a file that a rule keeps from being read or changed. No `allow` rule settles it. */
export function judgeUnnamedFiles(
  command: ShellCommand,
  effect: "read" | "write",
  folders: Folders,
  policy: Policy,
): Verdict {
  const rules = pathRules(policy.rules, effect);
  const [strictestRule] = forbidding(rules);
  if (!strictestRule) return ALLOW;
  const ask = (rule: Rule, why: string): Verdict => ({
    decision: "ask",
    reason: `It may ${effect === "read" ? "read" : "change"} a file that the rule "${rule.written}" covers, as it ${why}.`,
    needsPerson: rules.deny.includes(rule),
  });

  const lacksNames = command.namesFrom === "xargs" && !command.words.some((word) => word.includes(ADDED_NAMES));
  const words = lacksNames ? [...command.words, ADDED_NAMES] : command.words;
  const operands = effect === "read" ? wordsRevealed(words) : wordsWritten(words);
  const isUntold = (word: string): boolean =>
    isUnknown(word, command, policy.places) ||
    (command.namesFrom ? word.includes(ADDED_NAMES) : folders.goesAnywhere && !command.isFed && /^[^-/~]/.test(word));
  const mayStartHere = effect === "read" && searchesHere(command);
  if (operands.some(isUntold) || (mayStartHere && folders.goesAnywhere))
    return ask(strictestRule, "works on files that cannot be told from the line");
  if (!entersFolders(words)) return ALLOW;

  // A copy adds to the folder that it goes to, and leaves the rest of that folder alone.
  const { target } = transferIn(words);
  const named = filesNamedBy(command, folders.paths, policy.places)
    .filter(({ word }) => operands.includes(word) && word !== target)
    .map(({ path }) => path);
  const roots = (named.length || !mayStartHere ? named : folders.paths).map((path) => toolPath(path, "/"));
  const isLeftOut = leftOutBy(command);
  const rule = forbidding(rules).find(({ pattern = "" }) => mayHoldMatch(roots, pattern, isLeftOut, policy));
  return rule ? { ...ask(rule, "goes through a whole folder"), remedy: NARROWER[effect] } : ALLOW;
}

/** True if a file below the roots matches the pattern, or there are too many files to tell. */
function mayHoldMatch(roots: string[], pattern: string, isLeftOut: NameTest, { places, patterns }: Policy): boolean {
  if (!patterns) return true;
  const [matches, couldApplyIn] = [patterns.forbiddenBy(pattern, places), patterns.couldApplyIn(pattern, places)];
  const queue = roots.filter(couldApplyIn);
  let names = 0;
  for (const folder of queue) {
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (++names > MOST_NAMES) return true;
      if (isLeftOut(entry.name, entry.isDirectory())) continue;
      const path = join(folder, entry.name);
      if (!entry.isDirectory() && matches(path)) return true;
      if (entry.isDirectory() && couldApplyIn(path)) queue.push(path);
    }
  }
  return false;
}
