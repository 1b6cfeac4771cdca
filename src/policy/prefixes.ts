/**
 * The prefixes for which the chat offers a lasting rule with a wildcard, such as `npm test*`.
 * So many programs can start any other that they cannot be listed. This lists the commands that do one task instead.
 */
import { isExact } from "./command-patterns.ts";

const SCRIPT = "(test|lint|build|check|typecheck|format|dev|start)([:-][\\w:-]+)?";
const anyOf = (...starts: string[]): RegExp => new RegExp(`^(${starts.join("|")})(?= |$)`);

const TASKS = anyOf(
  "(npm|bun) test",
  `(pnpm|yarn) ${SCRIPT}`,
  `(npm|pnpm|yarn|bun) run ${SCRIPT}`,
  "cargo (test|build|check|clippy|fmt)",
  "go (test|build|vet)",
  "git (status|log|show|blame|add|commit)",
);
/** These end at a space, as `git diff*` would cover `git difftool`, and `tsc*` other programs. */
const WHOLE_WORDS = anyOf("git diff", "(python3? -m )?pytest", "tsc");

/** The options with which some of those tasks run another program after all, or write where they are told to. */
const ESCAPES: [program: RegExp, option: RegExp][] = [
  [/^(npm|pnpm|yarn|bun)$/, /^--(config\.)?(scr|node-|prefix|userc|globalc|dir|cwd|preload)|^-C$/],
  [/^cargo$/, /^--(config|manifest-path)|^-Z/],
  [/^go$/, /^--?(exec|toolexec|vettool|ldflags|gccgoflags|o)(=|$)/],
  [/^git$/, /^--output/],
];

function prefixOf(text: string): string | undefined {
  const word = WHOLE_WORDS.exec(text)?.[0];
  return word ? `${word} ` : TASKS.exec(text)?.[0];
}

/** The pattern that covers this command and its like, if there is one that cannot run just any code. */
export const widerPattern = (text: string): string | undefined => prefixOf(text)?.concat("*");

/** True for a pattern that spells one command, or that starts with one of the known prefixes. */
export function isNarrow(pattern: string): boolean {
  const fixed = pattern.replace(/\*.*/s, "");
  const prefix = prefixOf(fixed);
  return isExact(pattern) || (prefix !== undefined && fixed.startsWith(prefix));
}

/** The command's options that the wildcard after a known prefix does not cover. */
export const escapesIn = ([program = "", ...args]: string[]): string[] =>
  args.filter((word) => ESCAPES.some(([name, option]) => name.test(program) && option.test(word)));
