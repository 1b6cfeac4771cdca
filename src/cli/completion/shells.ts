/** What differs between the shells: the script, how it hands over the line, and how it wants an offer written. */
import bashScript from "./agent.bash?raw";
import fishScript from "./agent.fish?raw";
import zshScript from "./agent.zsh?raw";
import { quoteForBash, splitBashLine } from "./bash-words.ts";
import { optionPrefix } from "./typed.ts";

interface Request {
  /** The words after `agent`, without quotes. The last one is being typed. Absent if it is a file to redirect to. */
  words?: string[];
  /** The line for an offer, or undefined to leave it out. */
  format(value: string, about: string): string | undefined;
}

export interface Shell {
  script: string;
  /** Reads the arguments that the script passes on a Tab. */
  read(args: string[]): Request;
}

/**
 * Bash passes the raw line, and the end of it that an offer replaces. That end starts after the last `:`, `=` or
 * opening quote. Bash neither filters the offers nor quotes them.
 */
function readBash([line = "", replaced = ""]: string[]): Request {
  const { words, isRedirection } = splitBashLine(line);
  const typed = words.at(-1) ?? "";
  const kept = splitBashLine(line.slice(0, line.length - replaced.length));
  return {
    words: isRedirection ? undefined : words.slice(1),
    format(value) {
      const whole = optionPrefix(typed) + value;
      return whole.startsWith(typed) ? quoteForBash(whole.slice(kept.words.at(-1)?.length), kept.openQuote) : undefined;
    },
  };
}

const readZsh = (words: string[]): Request => ({
  words,
  format: (value, about) => value.replace(/[\\:]/g, "\\$&") + (about && `:${about.replaceAll("\\", "\\\\")}`),
});

const readFish = (words: string[]): Request => ({
  words,
  format: (value, about) => `${optionPrefix(words.at(-1))}${value}\t${about}`,
});

export const SHELLS = new Map<string, Shell>([
  ["bash", { script: bashScript, read: readBash }],
  ["zsh", { script: zshScript, read: readZsh }],
  ["fish", { script: fishScript, read: readFish }],
]);
