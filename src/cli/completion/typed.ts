/** What is on the line when Tab is pressed. */
export interface Typed {
  /** The start of the value to complete. */
  word: string;
  /** The values of the options before it, by their long names. */
  options: Record<string, string | undefined>;
}

/** A way to complete it. */
export interface Offer {
  value: string;
  /** zsh and fish show this beside the value. */
  about?: string;
}

/** The `--option=` at the start of a word, or "" if there is none. */
export const optionPrefix = (word = ""): string => /^--[^=]+=/.exec(word)?.[0] ?? "";
