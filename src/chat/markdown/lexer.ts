/** Markdown as models write it. Where CommonMark would eat characters of maths, paths or names, they stay. */

import { Lexer, type Links, Marked, type MarkedToken, type TokenizerExtension } from "marked";
import { attempt } from "../../core/errors.ts";

const VERBATIM = [
  /\\\(.+?\\\)|\\\[.+?\\\]|\$\$.+?\$\$|\$[^\s$][^$]*[\\_^][^$]*\$/,
  /\b[A-Za-z]:\\[^\s`*]*/,
  /\b__\w+__\b/,
  /\b\w+(?:\*\*?\w+)+(?![\w*])/,
];
const ANY_VERBATIM = new RegExp(VERBATIM.map(({ source }) => source).join("|"));
/** CommonMark does not see bold that ends in punctuation and runs straight on into CJK text. */
const CJK_BOLD = /^\*\*([^*]*[\u2e80-\u9fff\uff00-\uffef][^*]*)\*\*/;

const MATHS = /^ {0,3}(?:\$\$|\\\[) *(?=\n|$)[\s\S]*?(?:(?:\$\$|\\\]) *(?=\n|$)|$)/;

const extensions: TokenizerExtension[] = [
  {
    name: "maths",
    level: "block",
    start: (source) => /\n {0,3}(?:\$\$|\\\[) *(?:\n|$)/.exec(source)?.index,
    tokenizer(source) {
      const raw = MATHS.exec(source)?.[0];
      return raw ? { type: "maths", raw } : undefined;
    },
  },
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

/** HTML is not drawn, so a tag starts no block in which Markdown would be left raw. */
const { defaults } = new Marked({ extensions, tokenizer: { html: () => undefined } });

export interface References {
  /** The addresses of reference links, by label. */
  links: Links;
  /** The labels whose address has been shown at a link. */
  used: Set<string>;
}

const CODE_SPAN = /`[^`\n]*`/g;
/** Stands for a pipe inside code, where the parser would end a table's cell. No text holds this control code. */
const PIPE = "\x01";

/** Puts back the pipes that `lexBlocks` hid. */
export const withPipes = (text: string): string => text.replaceAll(PIPE, "|");

/** A text that is nested too deeply for the lexer stays as it is. */
const orPlain = (text: string, lex: () => unknown): MarkedToken[] =>
  (attempt(lex) ?? [{ type: "text", raw: text, text }]) as MarkedToken[];

/** The block tokens of a text, with their content not yet parsed. */
export function lexBlocks(text: string): MarkedToken[] {
  const source = text.replace(CODE_SPAN, (code) => code.replace(/(?<!\\)\|/g, PIPE));
  return orPlain(source, () => new Lexer(defaults).blockTokens(source));
}

/** The tokens of a block's content. It notes which references it used. */
export function lexInline(text: string, { links, used }: References): MarkedToken[] {
  const lexer = new Lexer(defaults);
  lexer.tokens.links = new Proxy(links, {
    get(_, label: string) {
      if (links[label]) used.add(label);
      return links[label];
    },
  });
  return orPlain(text, () => lexer.inlineTokens(text));
}

/** Whether a text has a link such as `[text][label]` whose label is not yet defined. `a[i][j]` is none. */
export const awaitsDefinition = (text: string, { links }: References): boolean =>
  [...text.replace(CODE_SPAN, "code").matchAll(/(?<![\w\])])\[([^[\]]+)\]\[([^[\]]*)\]/g)].some(
    ([, name = "", label]) => !links[(label || name).toLowerCase()],
  );

/** Whether a text has a mark that opens emphasis, and none that closes it. */
export const hasOpenEmphasis = (text: string): boolean =>
  lexInline(text, { links: {}, used: new Set() }).some(({ type, raw }) => type === "text" && /(^|\s)[*_]+\S/.test(raw));
