/** Takes a shell line apart into the commands it would run and the files it would redirect to. */

import { type Command, forEachChild, parse, type Redirect, type SyntaxNode } from "unbash";
import { feedsInput, hidesCommands, isGlob, isPlain, isStatic } from "./shell-syntax.ts";

export interface ShellCommand {
  /** With quotes removed. Assignments before the command are words too. */
  words: string[];
  /** The words whose value is only known once the line runs. */
  dynamicWords: string[];
  /** The program that starts it and adds names to its arguments. */
  namesFrom?: string;
  /** The line gives it input: by a pipe, a here-document, a here-string or a redirection. */
  isFed: boolean;
  /** The words that the shell replaces with the names of files. */
  globs: string[];
}

export interface Redirection {
  path: string;
  /** False if the path is only known once the line runs. */
  isKnown: boolean;
  writes: boolean;
}

export interface ShellLine {
  commands: ShellCommand[];
  /**
   * Each of those by its program's bare name, and the commands that they may start in turn, as `sudo` and `sh -c` do.
   * Some are guesses, so only `ask` and `deny` rules look at this list.
   */
  possible: ShellCommand[];
  redirections: Redirection[];
  /** Some command may run more than once. */
  repeats: boolean;
  /** The line may run commands that are not listed here. */
  isOpaque: boolean;
  /** The line has syntax that no `allow` pattern covers. */
  isIntricate: boolean;
}

const WRAPPERS =
  /^(sudo|doas|env|command|builtin|exec|nice|ionice|nohup|setsid|stdbuf|time|timeout|watch|xargs|find|busybox)$/;
const FIND_RUNS = /^-(exec|ok)/;
const EVALUATORS = /^(eval|trap|alias|(ba|da|z|k)?sh)$/;
const SCRIPT_RUNNERS = /^(source|\.|(ba|da|z|k)?sh)$/;
const NAMES_INPUT = /^(-[a-z]*s[a-z]*$|\/dev\/|\/proc\/)/;
/** These paths mean different files in different processes, so they cannot be judged from here. */
const PER_PROCESS = /^\/(proc|dev\/fd)\//;
const HARMLESS_FILES = /^\/dev\/(null|stdout|stderr)$/;
const LONGEST_LINE = 100_000;
const DEEPEST = 3;
const MOST_WRAPPED_WORDS = 40;

/** What a line would do, as far as can be told without running it. `depth` counts the shells around it. */
export function parseShellLine(source: string, depth = 0): ShellLine {
  const line: ShellLine = {
    commands: [],
    possible: [],
    redirections: [],
    isIntricate: false,
    repeats: false,
    isOpaque: source.length > LONGEST_LINE || depth > DEEPEST || /[\0\r]/.test(source),
  };
  if (line.isOpaque) return line;

  function visit(node: SyntaxNode, inheritsInput: boolean): void {
    const children: SyntaxNode[] = [];
    forEachChild(node, (child) => void children.push(child));
    const isFed =
      inheritsInput || children.some(feedsInput) || (node.type === "ProcessSubstitution" && node.text.startsWith(">"));
    line.isOpaque ||= hidesCommands(node);
    line.isIntricate ||= !isPlain(node);
    line.repeats ||= /For|While|Select|Function/.test(node.type);
    if (node.type === "Command") addCommand(node, isFed, line, depth);
    if (node.type === "Redirect") line.redirections.push(...redirectionsOf(node));
    for (const [index, child] of children.entries()) visit(child, isFed || (node.type === "Pipeline" && index > 0));
  }

  visit(parse(source), false);
  return line;
}

function addCommand({ name, prefix, args }: Command, isFed: boolean, line: ShellLine, depth: number): void {
  const assignments = prefix.flatMap((each) => (each.type === "Assignment" ? each.text : []));
  const own = [...(name ? [name] : []), ...args];
  const words = own.map((each) => (each.type === "Word" ? each.value : each.text));
  const dynamicWords = own.flatMap((each) => (each.type !== "Word" ? each.text : isStatic(each) ? [] : each.value));
  const globs = own.flatMap((each) => (each.type === "Word" && isGlob(each) ? each.value : []));
  const command = { words, dynamicWords, isFed, globs };
  if (assignments.length || words.length) line.commands.push({ ...command, words: [...assignments, ...words] });
  line.isOpaque ||= name !== undefined && !isStatic(name);

  addPossible(command, line, depth);
}

/** Any word of a wrapper may be the program that it starts, and any operand of a shell may be code. */
function addPossible(command: ShellCommand, line: ShellLine, depth: number): void {
  const { words, isFed } = command;
  const programAt = (start: number): string => words[start]?.replace(/^.*\//, "") ?? "";
  const isWrapper = WRAPPERS.test(programAt(0));
  line.isOpaque ||= isWrapper && /[$`]/.test(wrappedProgram(words) ?? "");
  for (let start = 0; start < Math.min(words.length, isWrapper ? MOST_WRAPPED_WORDS : 1); start++) {
    const rest = words.slice(start + 1);
    // A word that is not spelt out counts as an argument. If it were the program, the line is already opaque.
    if (start && /[$`*?]/.test(words[start] ?? "")) continue;
    if (start && programAt(0) === "find" && !words.slice(0, start).some((word) => FIND_RUNS.test(word))) continue;
    line.possible.push({
      ...command,
      words: [programAt(start), ...rest],
      namesFrom: words
        .slice(0, start)
        .map((_, index) => programAt(index))
        .find((each) => /^(xargs|find)$/.test(each)),
    });
    line.isOpaque ||= isFed && SCRIPT_RUNNERS.test(programAt(start)) && rest.some((word) => NAMES_INPUT.test(word));
    if (!EVALUATORS.test(programAt(start)) || /^--(version|help)$/.test(rest[0] ?? "")) continue;
    const operands = rest.filter((word) => !word.startsWith("-"));
    const takesCode = !programAt(start).endsWith("sh") || rest.some((word) => /^-\w*c/.test(word));
    for (const code of takesCode ? new Set([operands.join(" "), ...operands]) : []) {
      const inner = parseShellLine(code, depth + 1);
      line.possible.push(...inner.commands, ...inner.possible);
      line.redirections.push(...inner.redirections);
      line.repeats ||= inner.repeats;
      line.isOpaque ||= inner.isOpaque || command.dynamicWords.length > 0;
    }
    // With no argument, a shell runs what is piped to it.
    line.isOpaque ||= !operands.length || programAt(start) === "alias";
  }
}

function wrappedProgram([wrapper, ...rest]: string[]): string | undefined {
  if (wrapper?.endsWith("find")) return rest.find((_, index) => FIND_RUNS.test(rest[index - 1] ?? ""));
  return rest.find((word) => !/^(-|\d|\w+=)/.test(word) && !WRAPPERS.test(word));
}

function redirectionsOf({ operator, target }: Redirect): Redirection[] {
  const path = target?.value ?? "";
  const isKnown =
    target !== undefined && isStatic(target) && !PER_PROCESS.test(path) && !/^~[^/]|^["'\\]+~/.test(target.text);
  const isHarmless = isKnown && (HARMLESS_FILES.test(path) || (operator.endsWith("&") && /^(\d+|-)$/.test(path)));
  const accesses = operator === "<>" ? [false, true] : [operator !== "<"];
  return isHarmless ? [] : accesses.map((writes) => ({ path, isKnown, writes }));
}
