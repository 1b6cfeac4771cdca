/**
 * Matches the patterns of shell rules. An `allow` pattern must fit the command as it is spelt. An `ask` or `deny`
 * pattern also matches the other spellings of the command that its writer meant.
 */
import { basename } from "node:path";
import { matchesWildcard } from "../core/rule.ts";
import type { ShellCommand } from "./shell-line.ts";

/** How many options and values may stand before a forbidden subcommand, such as the push of "git -C . push". */
const MOST_LEADING_WORDS = 40;

/** "git push *" also covers a bare "git push", and "git push:*" is how some other agents spell it. */
export const fits = (pattern: string, text: string): boolean =>
  [pattern, pattern.replace(/[ :]\*$/, ""), pattern.replace(/:\*$/, " *")].some((each) => matchesWildcard(each, text));

/** True for a pattern with no wildcard. */
export const isExact = (pattern: string): boolean => !pattern.replace(/\\[*\\]/g, "").includes("*");

const evenlySpaced = (text: string): string => text.replace(/\s*([|&;<>]+)\s*/g, " $1 ").replace(/\s+/g, " ");

/** A forbidden command is also forbidden with more arguments, and with other spacing. */
export const forbidsText = (pattern: string, text: string): boolean =>
  [pattern, `${pattern} *`].some((each) => fits(evenlySpaced(each), evenlySpaced(text)));

const isOption = (word: string | undefined): boolean => /^-./.test(word ?? "");

/** Options count wherever they stand: "git push --force" forbids "git -C . push origin --force". */
function forbidsCommand(pattern: string, [program = "", ...args]: string[]): boolean {
  const [named = "", ...wanted] = pattern
    .replace(/(:|(?<=\w)\.)\*$/, " *")
    .replace(/["']/g, "")
    .split(/\s+/);
  // The folder of a program does not matter, unless it is all that the pattern names.
  const name = named.includes("*") ? named : basename(named);
  if (!matchesWildcard(name.toLowerCase(), program.toLowerCase())) return false;
  const short = (word: string): string => shortForm(program, word);
  const isGiven = (option: string): boolean => hasOption(args, option) || hasOption(args.map(short), short(option));
  if (!wanted.filter(isOption).every(isGiven)) return false;
  const operands = wanted.filter((word) => !isOption(word)).join(" ");
  if (!operands) return true;
  // A word after an option may be its value, or the first operand.
  const surelyOperand = args.findIndex((word, index) => !isOption(word) && !isOption(args[index - 1]));
  const starts = Math.min(surelyOperand < 0 ? args.length : surelyOperand, MOST_LEADING_WORDS) + 1;
  return Array.from({ length: starts }, (_, start) => args.slice(start).filter((word) => !isOption(word))).some(
    (rest) => forbidsText(operands, rest.join(" ")),
  );
}

/** One spelling for the options that people forbid most: force and recursion. */
function shortForm(program: string, word: string): string {
  if (!/^(rm|cp|mv|chmod|chown|git)$/.test(program)) return word;
  return /^-\w/.test(word) ? word.replace("R", "r") : word.replace(/^--(?=(f|r))(force|recursive)\*?$/, "-$1");
}

/** "curl | sh" forbids a line that runs curl and gives input to sh, whatever their arguments. */
export function forbidsPipeline(pattern: string, commands: ShellCommand[]): boolean {
  const stages = pattern.split("|").map((stage) => stage.trim());
  const runs = (stage: string, index: number): boolean =>
    commands.some(({ words, isFed }) => (isFed || index === 0) && forbidsCommand(stage, words));
  return stages.every(runs);
}

/** "-rf" is also there as "-fr" or "-r -f". */
function hasOption(args: string[], option: string): boolean {
  if (args.some((word) => matchesWildcard(option, word) || word.startsWith(`${option}=`))) return true;
  const letters = /^-([a-z]{1,3})\*?$/i.exec(option)?.[1];
  const given = args.filter((word) => /^-[a-z]+$/i.test(word)).join("");
  return letters !== undefined && [...letters].every((letter) => given.includes(letter));
}
