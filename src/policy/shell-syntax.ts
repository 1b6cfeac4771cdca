/** Tells plain shell syntax from the kinds that can run unseen code. Arithmetic, for example, evaluates the values of variables. */
import type { SyntaxNode, Word } from "unbash";

const PLAIN = new Set<SyntaxNode["type"]>([
  "Script",
  "Statement",
  "AndOr",
  "Pipeline",
  "Time",
  "Negation",
  "Subshell",
  "BraceGroup",
  "CompoundList",
  "Redirected",
  "If",
  "Elif",
  "While",
  "Case",
  "CaseItem",
  "Command",
  "Redirect",
  "FileDescriptor",
  "HereString",
  "HereDoc",
  "HereDocDelimiter",
  "HereDocBody",
  "Word",
  "Literal",
  "SingleQuoted",
  "DoubleQuoted",
  "AnsiCQuoted",
  "Glob",
  "BraceExpansion",
  "SimpleExpansion",
  "CommandExpansion",
  "ProcessSubstitution",
]);
const STATIC_PARTS = ["Literal", "SingleQuoted", "DoubleQuoted"];
/** ${name}, with at most a literal default or a literal pattern to trim. */
const PLAIN_EXPANSION = /^\$\{\w+((:?[-+]|##?|%%?)[\w./*-]*)?\}$/;
/** Built-ins such as printf -v evaluate a subscript, however it is quoted. */
const RUNNING_SUBSCRIPT = /\w\[[^\]]*(\$\(|`)/;

/** True for syntax that an `allow` pattern may cover. */
export function isPlain(node: SyntaxNode): boolean {
  if (node.type === "ParameterExpansion") return PLAIN_EXPANSION.test(node.text);
  if (node.type === "Assignment") return !node.index;
  // A loop variable such as PATH would change what the commands in the loop mean.
  if (node.type === "For") return /^[a-z][a-z0-9_]*$/.test(node.name.text) && !node.name.text.endsWith("proxy");
  return PLAIN.has(node.type) || /^(Default|Remove)$/.test(node.type);
}

/** True where the parser has failed, or text would be run as code. */
export function hidesCommands(node: SyntaxNode): boolean {
  if (node.type === "Script") return "errors" in node && Boolean(node.errors?.length);
  if (node.type === "CommandExpansion" || node.type === "ProcessSubstitution") return node.script === undefined;
  if (node.type === "ParameterExpansion") return node.text.endsWith("@P}");
  return node.type === "Word" && RUNNING_SUBSCRIPT.test(node.value);
}

/** True for a word whose value is known before the line runs. */
export function isStatic(word: Word): boolean {
  const parts = (word.parts ?? []).flatMap((part) => (part.type === "DoubleQuoted" ? [...part.parts] : [part]));
  return parts.every(({ type }) => STATIC_PARTS.includes(type));
}

/** True for a word that the shell matches against file names, or multiplies by its braces. */
export const isGlob = (word: Word): boolean =>
  (word.parts ?? []).some(({ type }) => type === "Glob" || type === "BraceExpansion");

/** True for syntax that gives a command something to read. */
export const feedsInput = (node: SyntaxNode): boolean =>
  node.type === "HereDoc" ||
  node.type === "HereString" ||
  (node.type === "Redirect" && node.operator.startsWith("<") && node.target?.value !== "/dev/null");
