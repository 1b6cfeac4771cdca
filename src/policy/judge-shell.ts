/** The verdict on a shell line: each command and each redirection is judged, and the strictest answer holds. */

import { shellQuoted } from "../core/text.ts";
import { toolPath } from "../store/paths.ts";
import { startingAt } from "../store/real-path.ts";
import { fits, forbidsPipeline, forbidsText, isExact } from "./command-patterns.ts";
import { forbiddenFile, forbiddenPath, judgeFile, pathRules } from "./judge-file.ts";
import { type Folders, filesNamedBy, foldersOf, type NamedFile } from "./named-files.ts";
import { holdsSecrets, isProtected } from "./places.ts";
import { escapesIn, isNarrow, widerPattern } from "./prefixes.ts";
import { mayRunItsInput } from "./programs.ts";
import { parseShellLine, type ShellCommand, type ShellLine } from "./shell-line.ts";
import { ALLOW, forbidden, type Policy, type Rules, rulesFor, strictest, type Verdict } from "./verdict.ts";

/** Quotes keep one word from passing for two. */
const spelt = ({ words }: ShellCommand): string =>
  words.map((word) => (/^$|[\s'"]/.test(word) ? shellQuoted(word) : word)).join(" ");
const programOf = (pattern: string): string => pattern.split(" ")[0] ?? "";

/** Judges a line by the rules that are about the shell. Only an `ask` or `deny` rule holds back a confined one. */
export function judgeShell(source: string, rules: Rules, policy: Policy, isConfined = false): Verdict {
  const line = parseShellLine(source);
  const all = [...line.commands, ...line.indirect];
  const spellings = [source.trim(), ...all.flatMap((command) => [spelt(command), command.words.join(" ")])];
  const byRule = forbidden(
    rules,
    (pattern) => spellings.some((text) => forbidsText(pattern, text)) || forbidsPipeline(pattern, all),
  );

  /** The line might run something that these rules name, without showing it. */
  const mayEvade = (kind: "deny" | "ask"): boolean =>
    rules[kind].some(({ pattern = "" }) => line.isOpaque || all.some((command) => couldBecome(command, pattern)));
  const allowsAll = isConfined || rules.allow.some(({ pattern }) => pattern === undefined);
  const isInDoubt = mayEvade("deny") || mayEvade("ask") || ((line.isOpaque || line.isIntricate) && !allowsAll);
  const doubt: Verdict = {
    decision: "ask",
    reason: "What it would run cannot be told from the line.",
    needsPerson: mayEvade("deny"),
  };

  const folders = foldersOf(line, policy.places);
  // Making a link reads nothing. A later call is judged through the link, but the rest of this line could not be.
  const onlyLinks = line.commands.length === 1 && /^ln -\w*s/.test(source);
  const filesOf = (command: ShellCommand): NamedFile[] =>
    filesNamedBy(command, folders.paths, policy.places).filter(({ writes }) => writes || !onlyLinks);
  const named = line.indirect.flatMap(filesOf).map(({ path, writes }) => {
    return forbiddenPath(pathRules(policy.rules, writes ? "write" : "read"), path, policy) ?? ALLOW;
  });
  const guardedWords = (command: ShellCommand): string[] =>
    filesOf(command).flatMap((file) => (isGuarded(file, policy) ? file.word : []));
  const commands = allowsAll ? [] : line.commands.map((command) => judgeCommand(command, guardedWords(command), rules));
  const parts = [
    ...commands,
    ...named,
    ...line.files.map((file) => judgeRedirection(file, folders, policy, { allowsAll, isConfined })),
  ];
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

/** True for a secret that no rule opens, and for a change to what the agent or git runs. */
function isGuarded({ path, writes }: NamedFile, policy: Policy): boolean {
  const real = toolPath(path, policy.places.folder);
  if (writes && isProtected(real, policy.places)) return true;
  if (!holdsSecrets(real, policy.places)) return false;
  return judgeFile(writes ? "write_file" : "read_file", writes ? "write" : "read", path, policy).decision !== "allow";
}

/** A wildcard does not stand for the `guarded` words, and an exact rule does not stand for code that is fed in. */
function judgeCommand(command: ShellCommand, guarded: string[], rules: Rules): Verdict {
  const text = spelt(command);
  const mayRunInput = mayRunItsInput(command);
  // "ls*" is about a program on the PATH, and not about ls/anything or an assignment.
  const isSameKind = (pattern: string): boolean =>
    pattern === "*" || /[/=]/.test(programOf(pattern)) || !/[/=]/.test(command.words[0] ?? "");
  const escapes = escapesIn(command.words);
  const reaches = (pattern: string): boolean =>
    isExact(pattern)
      ? !mayRunInput
      : [...guarded, ...(isNarrow(pattern) ? escapes : [])].every(
          (word) => pattern.includes(word) && !/^[*/]+$/.test(word),
        );
  if (rules.allow.some(({ pattern = "" }) => isSameKind(pattern) && fits(pattern, text) && reaches(pattern)))
    return ALLOW;
  if (mayRunInput) return { decision: "ask", reason: "It runs a command, and feeds it what may be code." };
  const reason = guarded.length
    ? `It runs a command on ${guarded[0]}, which may hold secrets or settings.`
    : "It runs a command.";
  const wider = guarded.length || escapes.length ? undefined : widerPattern(text);
  return { decision: "ask", reason, rules: [`shell(${wider ?? text.replace(/[*\\]/g, "\\$&")})`] };
}

/** Where every command is allowed, a redirection is held back only by a rule against it or a protected path. */
function judgeRedirection(
  { path, isKnown, writes }: ShellLine["files"][number],
  folders: Folders,
  policy: Policy,
  { allowsAll, isConfined }: { allowsAll: boolean; isConfined: boolean },
): Verdict {
  const [tool, effect] = writes ? (["write_file", "write"] as const) : (["read_file", "read"] as const);
  const mayMove = folders.moves && !/^[/~]/.test(path);
  const paths = mayMove ? folders.paths.map((folder) => startingAt(folder, path)) : [path];
  // The sandbox guards secrets and protected paths, and whatever file the line does not show.
  if (isConfined) return strictest(paths.map((each) => forbiddenFile(tool, effect, each, policy) ?? ALLOW));
  // Auto mode frees the file tools, and not what an unconfined command writes.
  const asking = { ...policy, mode: undefined };
  const verdict = strictest(paths.map((each) => judgeFile(tool, effect, each, asking)));
  if (verdict.decision === "deny") return verdict;
  if (isKnown && (!mayMove || folders.isComplete)) return allowsAll && verdict.rules ? ALLOW : verdict;
  const needsPerson = rulesFor(policy.rules, tool, effect).deny.length > 0;
  if (allowsAll && !needsPerson) return ALLOW;
  return { decision: "ask", reason: "It redirects to a file that cannot be told from the line.", needsPerson };
}
