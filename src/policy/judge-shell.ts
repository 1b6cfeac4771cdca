/** The verdict on a shell line: each command and each redirection is judged, and the strictest answer holds. */

import { matchesWildcard } from "../core/rule.ts";
import { shellQuoted } from "../core/text.ts";
import { judgeFile } from "./judge-file.ts";
import { parseShellLine, type ShellCommand, type ShellLine } from "./shell-line.ts";
import { ALLOW, forbidden, type Policy, type Rules, rulesFor, strictest, type Verdict } from "./verdict.ts";

/** Quotes keep one word from passing for two. */
const spelt = ({ words }: ShellCommand): string =>
  words.map((word) => (/^$|[\s'"]/.test(word) ? shellQuoted(word) : word)).join(" ");
const programOf = (pattern: string): string => pattern.split(" ")[0] ?? "";

/** "git push *" also covers a bare "git push", and "git push:*" is how some other agents spell it. */
const fits = (pattern: string, text: string): boolean =>
  [pattern, pattern.replace(/[ :]\*$/, ""), pattern.replace(/:\*$/, " *")].some((each) => matchesWildcard(each, text));

/** Judges a line by the rules that are about the shell. */
export function judgeShell(source: string, rules: Rules, policy: Policy): Verdict {
  const line = parseShellLine(source);
  const all = [...line.commands, ...line.indirect];
  const spellings = [source.trim(), ...all.flatMap((command) => [spelt(command), command.words.join(" ")])];
  // A rule that forbids a bare program forbids it with any arguments.
  const byRule = forbidden(rules, (pattern) =>
    spellings.some((text) => fits(/[ *]/.test(pattern) ? pattern : `${pattern} *`, text)),
  );

  /** The line might run something that these rules name, without showing it. */
  const mayEvade = (kind: "deny" | "ask"): boolean =>
    rules[kind].some(({ pattern = "" }) => line.isOpaque || all.some((command) => couldBecome(command, pattern)));
  const allowsAll = rules.allow.some(({ pattern }) => pattern === undefined);
  const isInDoubt = mayEvade("deny") || mayEvade("ask") || ((line.isOpaque || line.isIntricate) && !allowsAll);
  const doubt: Verdict = {
    decision: "ask",
    reason: "What it would run cannot be told from the line.",
    needsPerson: mayEvade("deny"),
  };

  const commands = allowsAll ? [] : line.commands.map((command) => judgeCommand(command, rules));
  const parts = [...commands, ...line.files.map((file) => judgeRedirection(file, policy, allowsAll))];
  const isEmpty = !allowsAll && !line.commands.length;
  return strictest([byRule ?? ALLOW, isInDoubt || isEmpty ? doubt : ALLOW, ...parts]);
}

/** True if the words known before the line runs leave it open whether the pattern fits. */
function couldBecome({ words, isDynamic }: ShellCommand, pattern: string): boolean {
  if (!isDynamic) return false;
  const known = words.join(" ").replace(/[$`*?[{].*/s, "");
  const fixed = pattern.replace(/\*.*/s, "");
  return fixed.startsWith(known) || known.startsWith(fixed);
}

function judgeCommand(command: ShellCommand, rules: Rules): Verdict {
  const text = spelt(command);
  // "ls*" is about a program on the PATH, and not about ls/anything or an assignment.
  const isSameKind = (pattern: string): boolean =>
    pattern === "*" || /[/=]/.test(programOf(pattern)) || !/[/=]/.test(command.words[0] ?? "");
  if (rules.allow.some(({ pattern = "" }) => isSameKind(pattern) && fits(pattern, text))) return ALLOW;
  return { decision: "ask", reason: "It runs a command.", rules: [`shell(${text.replace(/[*\\]/g, "\\$&")})`] };
}

/** Where every command is allowed, a redirection is held back only by a rule against it or a protected path. */
function judgeRedirection(
  { path, isKnown, writes }: ShellLine["files"][number],
  policy: Policy,
  allowsAll: boolean,
): Verdict {
  const [tool, effect] = writes ? (["write_file", "write"] as const) : (["read_file", "read"] as const);
  const verdict = judgeFile(tool, effect, path, policy);
  if (verdict.decision === "deny") return verdict;
  if (isKnown) return allowsAll && verdict.rules ? ALLOW : verdict;
  const needsPerson = rulesFor(policy.rules, tool, effect).deny.length > 0;
  if (allowsAll && !needsPerson) return ALLOW;
  return { decision: "ask", reason: "It redirects to a file that cannot be told from the line.", needsPerson };
}
