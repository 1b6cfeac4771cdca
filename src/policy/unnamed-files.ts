/**
 * Finds out whether a command may reach a forbidden file that the line does not name, as `grep -r word .` and
 * `cat "$file"` do. Only programs that are known to show, copy or change files are looked at.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../core/errors.ts";
import type { Rule } from "../core/rule.ts";
import { toolPath } from "../store/paths.ts";
import { pathRules } from "./judge-file.ts";
import { type Folders, filesNamedBy, isUnknown } from "./named-files.ts";
import { entersFolders, searchesHere, transferIn, wordsRevealed, wordsWritten } from "./programs.ts";
import type { ShellCommand } from "./shell-line.ts";
import { ALLOW, forbidding, type Policy, type Verdict } from "./verdict.ts";

/** A folder with more names than this is assumed to hold a forbidden file, so that judging stays quick. */
const MOST_NAMES = 50_000;
/** Stands for the names that `xargs` or `find` will add. */
const ADDED_NAMES = "{}";

type NameTest = (name: string, isFolder: boolean) => boolean;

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
  return rule ? ask(rule, "goes through a whole folder") : ALLOW;
}

/** A test for the names that grep's options make it pass over. */
function leftOutBy({ words, globs }: ShellCommand): NameTest {
  const matchersOf = (option: string): picomatch.Matcher[] =>
    words.flatMap((word, index) => {
      const glob = words[index - 1] === option ? word : word.startsWith(`${option}=`) && word.slice(option.length + 1);
      // Braces mean something only where the shell expands them.
      const options = { dot: true, nonegate: true, noextglob: true, nobrace: !globs.includes(word) };
      return glob && /grep$/.test(words[0] ?? "") ? picomatch(glob, options) : [];
    });
  const [folders = [], excluded = [], included = []] = ["--exclude-dir", "--exclude", "--include"].map(matchersOf);
  return (name, isFolder) => {
    const isIn = (matchers: picomatch.Matcher[]): boolean => matchers.some((matches) => matches(name));
    if (isFolder) return isIn(folders);
    // With both options their order decides, so a file is surely left out only if both say so.
    return !isIn(included) && (excluded.length ? isIn(excluded) : included.length > 0);
  };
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
