/** Takes a shell line apart into the commands it would run and the files it would redirect to. */
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word } from "unbash";

export interface ShellCommand {
  /** With quotes removed. Assignments before the command are words too. */
  words: string[];
  /** Some word is only known once the line runs. */
  isDynamic: boolean;
}

export interface ShellLine {
  commands: ShellCommand[];
  /** Commands that those may start in turn, as `sudo` and `sh -c` do. Only rules that forbid look at these. */
  indirect: ShellCommand[];
  /** No path: it is only known once the line runs. */
  files: { path?: string; writes: boolean }[];
  /** The line may run commands that are not listed here. */
  isOpaque: boolean;
}

/** Syntax that runs nothing but what stands in it. All else, arithmetic for one, can evaluate the value of a variable. */
const TRANSPARENT = new Set([
  ..."Script Statement AndOr Pipeline Time Negation Subshell BraceGroup CompoundList Redirected If Elif While For Case CaseItem".split(
    " ",
  ),
  ..."Command Assignment Redirect FileDescriptor HereString HereDoc HereDocDelimiter HereDocBody".split(" "),
  ..."Word Literal SingleQuoted DoubleQuoted AnsiCQuoted Glob BraceExpansion SimpleExpansion ParameterExpansion CommandExpansion ProcessSubstitution".split(
    " ",
  ),
]);
const STATIC_PARTS = ["Literal", "SingleQuoted", "DoubleQuoted"];
const WRAPPERS =
  /^(sudo|doas|env|command|builtin|exec|nice|ionice|nohup|setsid|stdbuf|time|timeout|watch|xargs|find|busybox)$/;
const EVALUATORS = /^(eval|trap|alias|(ba|da|z|k)?sh)$/;
const HARMLESS_FILES = /^\/dev\/(null|stdout|stderr)$/;
/** Built-ins such as printf -v evaluate a subscript, however it is quoted. */
const RUNNING_SUBSCRIPT = /\w\[[^\]]*(\$\(|`)/;
const LONGEST_LINE = 100_000;
const DEEPEST = 3;
const MOST_WRAPPED_WORDS = 40;

/** What a line would do, as far as a parser can vouch for it. */
export function parseShellLine(source: string, depth = 0): ShellLine {
  const line: ShellLine = {
    commands: [],
    indirect: [],
    files: [],
    isOpaque: source.length > LONGEST_LINE || depth > DEEPEST || /[\0\r]/.test(source),
  };
  if (line.isOpaque) return line;

  function visit(node: SyntaxNode): void {
    line.isOpaque ||= !isTransparent(node);
    if (node.type === "Command") addCommand(node, line, depth);
    if (node.type === "Redirect") line.files.push(...filesOf(node));
    forEachChild(node, visit);
  }

  visit(parse(source));
  const changesFolder = [...line.commands, ...line.indirect].some(({ words }) =>
    /^(cd|pushd|popd)$/.test(words[0] ?? ""),
  );
  if (changesFolder)
    line.files = line.files.map((file) => (file.path?.startsWith("/") ? file : { writes: file.writes }));
  return line;
}

function isTransparent(node: SyntaxNode): boolean {
  if (node.type === "Script") return !("errors" in node && node.errors?.length);
  if (node.type === "ParameterExpansion") return /^\$\{\w+\}$/.test(node.text);
  if (node.type === "Assignment") return !node.index;
  // A loop variable such as PATH would change what the commands in the loop mean.
  if (node.type === "For") return /^[a-z]+$/.test(node.name.text);
  if (node.type === "Word") return !RUNNING_SUBSCRIPT.test(node.value);
  if (node.type === "CommandExpansion" || node.type === "ProcessSubstitution") return node.script !== undefined;
  return TRANSPARENT.has(node.type);
}

function isStatic(word: Word): boolean {
  const parts = (word.parts ?? []).flatMap((part) => (part.type === "DoubleQuoted" ? [...part.parts] : [part]));
  return parts.every(({ type }) => STATIC_PARTS.includes(type));
}

function addCommand({ name, prefix, args }: Command, line: ShellLine, depth: number): void {
  const assignments = prefix.flatMap((each) => (each.type === "Assignment" ? each.text : []));
  const own = [...(name ? [name] : []), ...args];
  const words = own.map((each) => (each.type === "Word" ? each.value : each.text));
  const isDynamic = own.some((each) => each.type !== "Word" || !isStatic(each));
  if (assignments.length || words.length) line.commands.push({ words: [...assignments, ...words], isDynamic });
  line.isOpaque ||= name !== undefined && !isStatic(name);

  const programAt = (start: number): string => words[start]?.replace(/^.*\//, "") ?? "";
  const isWrapper = WRAPPERS.test(programAt(0));
  for (let start = 0; start < Math.min(words.length, isWrapper ? MOST_WRAPPED_WORDS : 1); start++) {
    const rest = words.slice(start + 1);
    line.isOpaque ||= isWrapper && /[$`]/.test(words[start] ?? "");
    line.indirect.push({ words: [programAt(start), ...rest], isDynamic: isDynamic || programAt(0) === "xargs" });
    if (!EVALUATORS.test(programAt(start))) continue;
    const code = rest.filter((word) => !word.startsWith("-"));
    const inner = parseShellLine(code.join(" "), depth + 1);
    line.indirect.push(...inner.commands, ...inner.indirect);
    // With no argument, a shell runs what is piped to it.
    line.isOpaque ||= inner.isOpaque || isDynamic || !code.length || programAt(start) === "alias";
  }
}

function filesOf({ operator, target }: Redirect): ShellLine["files"] {
  const path = target && isStatic(target) && !/^~[^/]|^["'\\]+~/.test(target.text) ? target.value : undefined;
  const isDescriptor = operator.endsWith("&") && /^(\d+|-)$/.test(path ?? "");
  return isDescriptor || HARMLESS_FILES.test(path ?? "") ? [] : [{ path, writes: operator !== "<" }];
}
