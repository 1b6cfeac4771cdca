/** Markdown as models write it. Where the standard would eat characters of maths, paths or names, they stay. */

import { Marked, type MarkedToken, type TokenizerExtension } from "marked";
import { attempt } from "../../core/errors.ts";

const VERBATIM = [
  /\\\(.+?\\\)|\\\[.+?\\\]|\$\$.+?\$\$|\$[^\s$][^$]*[\\_^][^$]*\$/,
  /\b[A-Za-z]:\\[^\s`*]*/,
  /\b__\w+__\b/,
  /\b\w+(?:\*\*?\w+)+(?![\w*])/,
];
const ANY_VERBATIM = new RegExp(VERBATIM.map(({ source }) => source).join("|"));
/** The standard does not see bold that ends in punctuation and runs straight on into CJK text. */
const CJK_BOLD = /^\*\*([^*]*[\u2e80-\u9fff\uff00-\uffef][^*]*)\*\*/;

const extensions: TokenizerExtension[] = [
  {
    name: "verbatim",
    level: "inline",
    start: (source) => ANY_VERBATIM.exec(source)?.index,
    tokenizer(source) {
      const match = ANY_VERBATIM.exec(source);
      return match?.index === 0 ? { type: "verbatim", raw: match[0] } : undefined;
    },
  },
  {
    name: "cjk-bold",
    level: "inline",
    tokenizer(source) {
      const [raw, text = ""] = CJK_BOLD.exec(source) ?? [];
      return raw ? { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) } : undefined;
    },
  },
];

const marked = new Marked({ extensions });

/** The block tokens of a text. One that is nested too deeply for the lexer stays as it is. */
export const lex = (text: string): MarkedToken[] =>
  (attempt(() => marked.lexer(text)) ?? [{ type: "text", raw: text, text }]) as MarkedToken[];
