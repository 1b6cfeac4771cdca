/** What well-known programs do with their input and their arguments. Any other is assumed to run the one and read the other. */
import { basename } from "node:path";
import type { ShellCommand } from "./shell-line.ts";

const oneOf = (names: string): Set<string> => new Set(names.split(/\s+/));

const FILTERS = oneOf(`cat tac head tail grep egrep fgrep rg wc sort uniq cut tr tee nl rev fold fmt column paste join
  comm diff cmp jq yq base64 od xxd hexdump strings iconv md5sum shasum sha1sum sha256sum gzip gunzip zcat less more
  pbcopy read sed awk`);
const INTERPRETERS = /^(python[\d.]*|node|ruby|perl|php|(ba|da|z)?sh)$/;
const READ_NO_CONTENT = oneOf(`echo printf ls test [ stat du which basename dirname realpath readlink true false pwd cd
  pushd touch mkdir rm rmdir chmod chown tee`);
const CHANGE_EVERY_OPERAND = oneOf("rm rmdir unlink shred mv tee touch truncate mkdir chmod chown");
const CHANGE_LAST_OPERAND = oneOf("cp ln install rsync");

/** True unless the command gets no input, or is known to take it as data. */
export function mayRunItsInput({ words: [program = "", ...args], isFed, isDynamic }: ShellCommand): boolean {
  if (!isFed) return false;
  if (INTERPRETERS.test(program)) return !/^[\w./][\w./-]*\.(py|[cm]?[jt]s|rb|pl|php|sh)$/.test(args[0] ?? "");
  if (program === "sed" || program === "awk") return isDynamic || args.some((word) => /^-(\w*f|-file)/.test(word));
  return !FILTERS.has(program) && !READ_NO_CONTENT.has(program);
}

/** The words that may name a file that the command reads, also as in --file=NAME, @NAME and HEAD:NAME. */
export function wordsRead([program = "", ...args]: string[]): string[] {
  if (READ_NO_CONTENT.has(basename(program))) return [];
  return [...new Set(args.flatMap((word) => [word, word.replace(/^([\w-]*[=:]@?|@|-[a-z](?=[./~]))/i, "")]))];
}

/** The words that name a file that the command changes. */
export function wordsWritten([path = "", ...args]: string[]): string[] {
  const program = basename(path);
  const operands = args.filter((word) => !word.startsWith("-"));
  if (program === "sed") return args.some((word) => /^-(\w*i|-in-place)/.test(word)) ? operands.slice(1) : [];
  if (program === "dd") return operands.flatMap((word) => /^of=(.+)/.exec(word)?.[1] ?? []);
  if (CHANGE_LAST_OPERAND.has(program)) return operands.slice(-1);
  return CHANGE_EVERY_OPERAND.has(program) ? operands : [];
}
