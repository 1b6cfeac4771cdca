/** Bash's quoting, for a line that is still being typed. Nothing in it is expanded or run. */

/** Single quotes, double quotes, an escaped character, a redirection, blanks, or any other character. */
const PIECE =
  /'(?<single>[^']*)(?<singleEnd>')?|"(?<double>(?:\\.?|[^"\\])*)(?<doubleEnd>")?|\\(?<escaped>.?)|(?<redirection>(?:(?<!\S)\d+|&)?[<>]+&?\s*)|(?<blank>\s+)|./gs;

interface BashLine {
  /** The words without their quotes, and without redirections. After a blank, the last one is "". */
  words: string[];
  /** The line ends inside these quotes. */
  openQuote?: string;
  /** The last word is the file of a redirection. */
  isRedirection: boolean;
}

export function splitBashLine(line: string): BashLine {
  const words: string[] = [];
  let word: string | undefined;
  let isRedirection = false;
  let openQuote: string | undefined;
  for (const { 0: piece, groups = {} } of line.matchAll(PIECE)) {
    const { single, singleEnd, double, doubleEnd, escaped, redirection, blank } = groups;
    if (blank || redirection) {
      if (word !== undefined && !isRedirection) words.push(word);
      [word, isRedirection] = [undefined, Boolean(redirection)];
    } else if (escaped !== "\n") {
      word = (word ?? "") + (single ?? double?.replace(/\\([\\"$`]|$)/g, "$1") ?? escaped ?? piece);
      openQuote = singleEnd || doubleEnd ? undefined : /^['"]/.exec(piece)?.[0];
    }
  }
  return { words: [...words, word ?? ""], openQuote, isRedirection };
}

/** Text that bash takes literally, to insert inside the quotes that are open. */
export function quoteForBash(text: string, openQuote: string | undefined): string {
  if (!openQuote) return text.replace(/[^\w@%+=:,./\-\x80-\uffff]/g, "\\$&");
  // Within double quotes, only leaving them keeps a ! from being expanded.
  const quoted =
    openQuote === "'" ? text.replaceAll("'", "'\\''") : text.replace(/[\\"$`]/g, "\\$&").replaceAll("!", '"\\!"');
  // Bash closes the quotes, unless the text ends in that character. It takes one at the start for the opening one.
  return (quoted.startsWith(openQuote) ? openQuote : "") + quoted + (quoted.endsWith(openQuote) ? openQuote : "");
}
