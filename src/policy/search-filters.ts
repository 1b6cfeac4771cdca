/** The names that a search surely passes over, because its options say so. */
import picomatch from "picomatch";
import type { ShellCommand } from "./shell-line.ts";

export type NameTest = (name: string, isFolder: boolean) => boolean;

export const leftOutBy = (command: ShellCommand): NameTest =>
  command.words[0] === "rg" ? leftOutByRipgrep(command) : leftOutByGrep(command);

function leftOutByGrep({ words, globs }: ShellCommand): NameTest {
  const matchersOf = (option: string): picomatch.Matcher[] =>
    words.flatMap((word, index) => {
      const glob = words[index - 1] === option ? word : word.startsWith(`${option}=`) && word.slice(option.length + 1);
      // Braces mean something only where the shell expands them.
      const options = { dot: true, nonegate: true, noextglob: true, nobrace: !globs.includes(word) };
      return glob && /grep$/.test(words[0] ?? "") ? picomatch(glob, options) : [];
    });
  const [folders = [], excluded = [], included = []] = ["--exclude-dir", "--exclude", "--include"].map(matchersOf);
  return (name, isFolder) => {
    const isIn = (matchers: picomatch.Matcher[]): boolean => matchers.some((matches) => matches(name));
    if (isFolder) return isIn(folders);
    // With both options their order decides, so a file is surely left out only if both say so.
    return !isIn(included) && (excluded.length ? isIn(excluded) : included.length > 0);
  };
}

/** The options of rg that take no value and cannot cancel an exclusion, and those whose value is the next word. */
const RG_SWITCH = /^-[cFHilnNoPsSuUvwx.]+$|^-[ABCm]\d+$|^--(hidden|no-ignore|no-heading|line-number|ignore-case)$/;
const RG_TAKES_VALUE = /^-[ABCemtT]$|^--type$/;

/**
 * The names that rg is told to leave out with `-g '!NAME'`. A later glob can bring them back, so any option that is not
 * known here cancels them all. That rg skips hidden files does not count: a file type, any of its ignore files or its
 * config file can make it read one.
 */
function leftOutByRipgrep({ words, dynamicWords }: ShellCommand): NameTest {
  const names: string[] = [];
  const rest = words.values();
  for (const word of rest) {
    if (RG_TAKES_VALUE.test(word)) rest.next();
    else if (word.startsWith("-") && !RG_SWITCH.test(word)) {
      const glob = /^(-g|--glob)$/.test(word) ? rest.next().value : /^--glob=(.*)/.exec(word)?.[1];
      if (!glob?.startsWith("!")) return () => false;
      if (/^![\w.*-]+$/.test(glob)) names.push(glob.slice(1));
    }
  }
  const matches = picomatch(dynamicWords.length ? [] : names, { dot: true });
  return (name) => matches(name);
}
