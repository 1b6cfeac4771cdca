/** The verdict on a shell line: each command and each redirection is judged, and the strictest answer holds. */

import { shellQuoted } from "../core/text.ts";
import { toolPath } from "../store/paths.ts";
import { startingAt } from "../store/real-path.ts";
import { fits, forbidsPipeline, forbidsText, isExact } from "./command-patterns.ts";
import { judgeFile, pathJudge, pathRules, rulesAgainstFileTool } from "./judge-file.ts";
import { type Folders, filesNamedBy, foldersOf, type NamedFile } from "./named-files.ts";
import { holdsSecrets, isProtected } from "./places.ts";
import { escapesIn, isNarrow, widerPattern } from "./prefixes.ts";
import { mayRunItsInput } from "./programs.ts";
import { parseShellLine, type Redirection, type ShellCommand, type ShellLine } from "./shell-line.ts";
import { judgeUnnamedFiles } from "./unnamed-files.ts";
import { ALLOW, forbidden, forbidding, type Policy, type Rules, strictest, type Verdict } from "./verdict.ts";

/** What the judging of one line's parts shares. */
interface Judging {
  line: ShellLine;
  folders: Folders;
  /** The rules that are about the shell. */
  rules: Rules;
  policy: Policy;
  isConfined: boolean;
  /** Every command may run unless an `ask` or `deny` rule holds it back. */
  allowsAll: boolean;
  filesOf(command: ShellCommand): NamedFile[];
}

const PLAIN_REASON = "It runs a command.";

/** The command as text. A word with a space in it is quoted, so that it cannot pass for two. */
const spelt = ({ words }: ShellCommand): string =>
  words.map((word) => (/^$|[\s'"]/.test(word) ? shellQuoted(word) : word)).join(" ");
const programOf = (pattern: string): string => pattern.split(" ")[0] ?? "";

/** Judges a line by the rules that are about the shell. Only an `ask` or `deny` rule holds back a confined line. */
export function judgeShell(source: string, rules: Rules, policy: Policy, isConfined: boolean): Verdict {
  const line = parseShellLine(source);
  const folders = foldersOf(line, policy.places);
  const allowsAll = isConfined || rules.allow.some(({ pattern }) => pattern === undefined);
  // Making a link reads nothing, and a later call is judged through the link. A later command of this line would not be.
  const onlyLinks = line.commands.length === 1 && /^ln -\w*s/.test(source);
  const filesOf = (command: ShellCommand): NamedFile[] =>
    filesNamedBy(command, folders.paths, policy.places).filter(({ writes }) => writes || !onlyLinks);
  const judging: Judging = { line, folders, rules, policy, isConfined, allowsAll, filesOf };
  const verdict = strictest([
    judgeByCommandRules(source, judging),
    judgeWhatIsUnclear(judging),
    ...(allowsAll ? [] : line.commands.map((command) => judgeCommand(command, judging))),
    ...judgeByPathRules("read", judging),
    ...judgeByPathRules("write", judging),
    ...line.redirections.map((redirection) => judgeRedirection(redirection, judging)),
  ]);
  if (verdict.decision !== "ask" || isConfined || policy.mode?.() !== "auto") return verdict;
  // In auto mode, a person expects the sandbox. This comes first, because a narrow window cuts the reason short.
  const more = verdict.reason === PLAIN_REASON ? "" : ` ${verdict.reason}`;
  return { ...verdict, reason: `It would run outside the sandbox.${more}` };
}

/** The verdict of an `ask` or `deny` rule that matches the line or one of its commands. */
function judgeByCommandRules(source: string, { line, rules }: Judging): Verdict {
  const all = [...line.commands, ...line.possible];
  const spellings = [source.trim(), ...all.flatMap((command) => [spelt(command), command.words.join(" ")])];
  const matches = (pattern: string): boolean =>
    spellings.some((text) => forbidsText(pattern, text)) || forbidsPipeline(pattern, all);
  return forbidden(rules, matches) ?? ALLOW;
}

/** A question if the line might run something that it does not show, and the rules make that matter. */
function judgeWhatIsUnclear({ line, rules, allowsAll }: Judging): Verdict {
  const all = [...line.commands, ...line.possible];
  const mayEvade = (kind: "deny" | "ask"): boolean =>
    rules[kind].some(({ pattern = "" }) => line.isOpaque || all.some((command) => couldBecome(command, pattern)));
  const needsPerson = mayEvade("deny");
  const fitsNoPattern = line.isOpaque || line.isIntricate || !line.commands.length;
  return needsPerson || mayEvade("ask") || (fitsNoPattern && !allowsAll)
    ? { decision: "ask", reason: "What it would run cannot be told from the line.", needsPerson }
    : ALLOW;
}

/** True if the words known before the line runs leave it open whether the pattern fits. */
function couldBecome({ words, dynamicWords, namesFrom }: ShellCommand, pattern: string): boolean {
  if (!dynamicWords.length && namesFrom !== "xargs") return false;
  const known = words.join(" ").replace(/[$`*?[{].*/s, "");
  const fixed = pattern.replace(/\*.*/s, "");
  return fixed.startsWith(known) || known.startsWith(fixed);
}

/** What the rules on paths say of the files that the commands name, and of those that they may reach unnamed. */
function judgeByPathRules(
  effect: "read" | "write",
  { line, folders, policy, isConfined, filesOf }: Judging,
): Verdict[] {
  const rules = pathRules(policy.rules, effect);
  if (!forbidding(rules).length) return [];
  const judgePath = pathJudge(rules, policy);
  const named = line.possible.flatMap(filesOf).filter(({ writes }) => writes === (effect === "write"));
  // A sandbox holds to these rules by itself, however a command finds its files.
  const unconfined = isConfined ? [] : line.possible;
  return [
    ...named.flatMap(({ path }) => judgePath(path) ?? []),
    ...unconfined.map((command) => judgeUnnamedFiles(command, effect, folders, policy)),
  ];
}

/** True for a secret that no rule opens, and for a change to what the agent or git runs. */
function isGuarded({ path, writes }: NamedFile, policy: Policy): boolean {
  const real = toolPath(path, policy.places.folder);
  if (writes && isProtected(real, policy.places)) return true;
  if (!holdsSecrets(real, policy.places)) return false;
  return judgeFile(writes ? "write_file" : "read_file", writes ? "write" : "read", path, policy).decision !== "allow";
}

/**
 * Judges one command by the `allow` rules. A pattern's wildcard does not cover a word that names a guarded file, and a
 * pattern with no wildcard does not cover code that is fed in.
 */
function judgeCommand(command: ShellCommand, { rules, policy, filesOf }: Judging): Verdict {
  const guarded = filesOf(command).flatMap((file) => (isGuarded(file, policy) ? file.word : []));
  const text = spelt(command);
  const mayRunInput = mayRunItsInput(command);
  // "ls*" is about a program on the PATH. It does not cover the script ls/anything, or the assignment ls=1.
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
    : PLAIN_REASON;
  const wider = guarded.length || escapes.length ? undefined : widerPattern(text);
  return { decision: "ask", reason, rules: [`shell(${wider ?? text.replace(/[*\\]/g, "\\$&")})`] };
}

/** Where every command is allowed, a redirection is held back only by a rule against it or a protected path. */
function judgeRedirection({ path, isKnown, writes }: Redirection, judging: Judging): Verdict {
  const { folders, policy, allowsAll, isConfined } = judging;
  const [tool, effect] = writes ? (["write_file", "write"] as const) : (["read_file", "read"] as const);
  const against = rulesAgainstFileTool(policy.rules, tool, effect);
  const mayMove = folders.moves && !/^[/~]/.test(path);
  const paths = mayMove ? folders.paths.map((folder) => startingAt(folder, path)) : [path];
  // The sandbox guards secrets and protected paths, and whatever file the line does not show.
  if (isConfined) return strictest(paths.flatMap((each) => pathJudge(against, policy)(each) ?? []));
  // Auto mode frees the file tools, and not what an unconfined command writes.
  const asking = { ...policy, mode: undefined };
  const verdict = strictest(paths.map((each) => judgeFile(tool, effect, each, asking)));
  if (verdict.decision === "deny") return verdict;
  const isCertain = isKnown && (!mayMove || folders.isComplete);
  // A question that offers rules is one that an `allow` rule can settle.
  if (isCertain || (allowsAll && !forbidding(against).length)) return allowsAll && verdict.rules ? ALLOW : verdict;
  const needsPerson = against.deny.length > 0;
  return { decision: "ask", reason: "It redirects to a file that cannot be told from the line.", needsPerson };
}
