/**
 * What well-known programs do with their input and their arguments.
 * Any other program is assumed to run its input as code, and to read the files that its arguments name.
 */
import { basename } from "node:path";
import type { ShellCommand } from "./shell-line.ts";

const oneOf = (names: string): Set<string> => new Set(names.split(/\s+/));

const SHOW_CONTENT =
  oneOf(`cat tac head tail grep egrep fgrep rg sort uniq cut nl rev fold fmt column paste join comm diff
  jq yq base64 od xxd hexdump strings iconv zcat less more sed awk`);
const OTHER_FILTERS = oneOf("wc tr tee cmp md5sum shasum sha1sum sha256sum gzip gunzip pbcopy read");
const INTERPRETERS = /^(python[\d.]*|node|ruby|perl|php|(ba|da|z)?sh)$/;
const READ_NO_CONTENT = oneOf(`echo printf ls test [ stat du which basename dirname realpath readlink true false pwd cd
  pushd touch mkdir rm rmdir chmod chown tee`);
const CHANGE_EVERY_OPERAND = oneOf("rm rmdir unlink shred mv tee touch truncate mkdir chmod chown");
const CHANGE_LAST_OPERAND = oneOf("cp ln install rsync");

/** True unless the command gets no input, or is known to take it as data. */
export function mayRunItsInput({ words: [program = "", ...args], isFed, dynamicWords }: ShellCommand): boolean {
  if (!isFed) return false;
  if (INTERPRETERS.test(program)) return !/^[\w./][\w./-]*\.(py|[cm]?[jt]s|rb|pl|php|sh)$/.test(args[0] ?? "");
  if (program === "sed" || program === "awk")
    return dynamicWords.length > 0 || args.some((word) => /^-(\w*f|-file)/.test(word));
  return ![SHOW_CONTENT, OTHER_FILTERS, READ_NO_CONTENT].some((programs) => programs.has(program));
}

/** The options whose value is a pattern, a script or a number, and never a file. */
const TEXT_OPTIONS: [program: RegExp, option: RegExp][] = [
  [/^/, /^--exclude(-dir)?$/],
  [/^([ef]?grep|rg)$/, /^-[eABCm]$|^--include$/],
  [/^rg$/, /^-[gtT]$|^--(i?glob|type)$/],
  [/^(head|tail)$/, /^-[nc]$/],
  [/^cut$/, /^-[dfc]$/],
  [/^sed$/, /^-e$/],
  [/^awk$/, /^-[Fv]$/],
];

/** The arguments without those that open no file whatever they spell, such as a search pattern or a commit message. */
function withoutText(program: string, args: string[]): string[] {
  if (program === "git" && args[0] === "check-ignore") return [];
  const isCommit = program === "git" && args[0] === "commit";
  const takesText = (option: string, index: number): boolean => {
    if (program === "find")
      return (
        /^-(path|name)$/.test(option) && (args[index + 2] === "-prune" || /^(!|-not)$/.test(args[index - 1] ?? ""))
      );
    if (isCommit) return /^-(a?m|-message)$/.test(option);
    return TEXT_OPTIONS.some(([name, pattern]) => name.test(program) && pattern.test(option));
  };
  // The first operand of these is the pattern or the script, unless an option gives that.
  let awaitsScript =
    /^([ef]?grep|rg|sed|awk|jq)$/.test(program) &&
    !args.some((word) => /^-(\w*[ef]|-(reg|expr|file|from|source))/.test(word));
  let isValue = false;
  return args.filter((word, index) => {
    const isScript = awaitsScript && !isValue && !word.startsWith("-");
    const isText = isValue || isScript || /^--exclude(-dir)?=/.test(word);
    if (isScript) awaitsScript = false;
    isValue = !isValue && takesText(word, index);
    return !isText;
  });
}

/** The words that may name a file that the command reads, also as in --file=NAME, @NAME and HEAD:NAME. */
export function wordsRead([program = "", ...args]: string[]): string[] {
  if (READ_NO_CONTENT.has(basename(program))) return [];
  const words = withoutText(basename(program), args);
  return [...new Set(words.flatMap((word) => [word, word.replace(/^([\w-]*[=:]@?|@|-[a-z](?=[./~]))/i, "")]))];
}

/** Of those words, the ones whose content the command is known to print, or to put under another name. */
export const wordsRevealed = (words: string[]): string[] =>
  SHOW_CONTENT.has(basename(words[0] ?? "")) ? wordsRead(words) : transferIn(words).sources;

/** True if a folder among the command's arguments stands for all that is in it. */
export function entersFolders([program = "", ...args]: string[]): boolean {
  if (/^(rg|diff|mv|rsync)$/.test(program)) return true;
  if (program === "cp" && args.some((word) => /^-(\w*a|-archive)/.test(word))) return true;
  return /^([ef]?grep|cp|rm|chmod|chown)$/.test(program) && args.some((word) => /^-(\w*r|-(deref.*)?rec)/i.test(word));
}

/** True for a search that goes through the folder that it runs in, if it is given no file. */
export const searchesHere = ({ words, isFed }: ShellCommand): boolean =>
  words[0] === "rg"
    ? !isFed && !words.some((word) => /^--(files|version|help)$/.test(word))
    : /grep$/.test(words[0] ?? "") && entersFolders(words);

/** The words that name a file that the command changes. */
export function wordsWritten([path = "", ...args]: string[]): string[] {
  const program = basename(path);
  const operands = args.filter((word) => !word.startsWith("-"));
  if (program === "sed") return args.some((word) => /^-(\w*i|-in-place)/.test(word)) ? operands.slice(1) : [];
  if (program === "perl") return args.some((word) => /^-[0-9lnpw]*i/.test(word)) ? operands.slice(1) : [];
  if (program === "git")
    return /^(rm|mv|restore)$/.test(args[0] ?? "") && !args.some((word) => /^--(cached|staged)$/.test(word))
      ? operands.slice(1)
      : [];
  if (program === "dd") return operands.flatMap((word) => /^of=(.+)/.exec(word)?.[1] ?? []);
  if (CHANGE_LAST_OPERAND.has(program)) return [transferIn([path, ...args]).target];
  return CHANGE_EVERY_OPERAND.has(program) ? operands : [];
}

/** What a command copies or moves, and where to. Both are empty for any other command. */
export function transferIn([path = "", ...args]: string[]): { target: string; sources: string[] } {
  const program = basename(path);
  const operands =
    CHANGE_LAST_OPERAND.has(program) || program === "mv" ? args.filter((word) => !word.startsWith("-")) : [];
  const isTargetFirst = operands.length > 0 && program !== "rsync" && args.includes("-t");
  const target = (isTargetFirst ? args[args.indexOf("-t") + 1] : operands.at(-1)) ?? "";
  return { target, sources: operands.filter((word) => word !== target) };
}
