/** Finds the ways of writing a rule that read well to a person but would never match. */
import { parseRule } from "../core/rule.ts";

/** What is wrong, how to tell, and the patterns that were meant. */
type Mistake = [problem: string, sign: RegExp, meant: (pattern: string) => string | string[]];

const replacing = (problem: string, sign: RegExp, by: string): Mistake => [
  problem,
  sign,
  (pattern) => pattern.replace(sign, by),
];

const IN_ANY_RULE = [replacing("a pattern takes no quotes", /^["'`“‘]([^"'`]*)["'`”’](:?\*?)$/, "$1$2")];
const IN_COMMANDS_AND_PATHS: Mistake[] = [
  replacing("a pattern does not name the argument", /^(command|cmd|path|file_path)\s*[:=]\s*(?=[^*\s])/, ""),
  [
    "a pattern is not a regular expression",
    /^\^|\\s[+*]/,
    (pattern) =>
      pattern
        .replace(/^\^|\$$|\\b/g, "")
        .replace(/\\s[+*]?/g, " ")
        .replaceAll(".*", "*")
        .replaceAll("\\.", "."),
  ],
];
const listed = (sign: RegExp): Mistake => ["a rule takes one pattern", sign, (pattern) => pattern.split(/\s*[,|]\s*/)];
const IN_COMMANDS: Mistake[] = [
  listed(/^[\w *-]+(, [\w *-]+)+$/),
  replacing("a command has no prompt before it", /^\$ /, ""),
];
const IN_PATHS: Mistake[] = [
  replacing("the home folder is written ~", /^(\$HOME|%USERPROFILE%|%HOME%)(?=$|[/\\])/i, "~"),
  replacing("a path starts in the working folder by itself", /^(\$PWD|\$\(pwd\))\//, "./"),
  replacing("a variable needs braces", /^\$([A-Z_][A-Z\d_]*)(?=$|\/)/, "$${$1}"),
  replacing("only your own home folder can be written with ~", /^~\w+\//, "~/"),
  replacing("a path is not a URL", /^file:\/\//, ""),
  replacing("a pattern cannot be negated, so name what is forbidden", /^!(?!\()/, ""),
  ["folders are separated by /", /^[^/]*\\(\w|\*\*|\*\.|\*$|\.\w)[^/]*$/, (pattern) => pattern.replaceAll("\\", "/")],
  listed(/^[^{(]*(, [^\s,]*[*./][^\s,]*$|\*,|\|)/),
  replacing("a path takes no colon before its star", /:\*$/, "*"),
];

/** What is wrong with an `ask` or `deny` rule and how to write it, or undefined. */
export function mistakeIn(written: string): string | undefined {
  const { name, pattern } = parseRule(written) ?? {};
  if (!name || !pattern) return undefined;
  if (/^[^(]*\)[\s,;]*[\w*]+\(/.test(pattern)) return "holds several rules. Write each as an item of a list.";
  const mistakes = [
    ...IN_ANY_RULE,
    ...(name === "shell" ? [...IN_COMMANDS_AND_PATHS, ...IN_COMMANDS] : []),
    ...(/^(read|write|(read|write|edit|\*)_file|search_files)$/.test(name)
      ? [...IN_COMMANDS_AND_PATHS, ...IN_PATHS]
      : []),
  ];
  const [problem, , meant] = mistakes.find(([, sign]) => sign.test(pattern)) ?? [];
  if (!meant) return undefined;
  const rules = [meant(pattern)].flat().map((each) => `${name}(${each})`);
  return `would never match, because ${problem}. Write ${rules.join(" and ")}.`;
}
