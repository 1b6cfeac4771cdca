/** Puts anybody's text into a Markdown document, so that it cannot reach outside its own place. */
import type { Token } from "marked";
import { attempt } from "../../core/errors.ts";
import { codeBlock } from "../../core/format.ts";
import { inert } from "../../core/text.ts";

/** Parsing can take quadratic time, so a longer text that needs it is shown as code. */
const LONGEST_PARSED = 64 * 1024;
/** The document's own headings have the levels up to this one. */
const OWN_LEVELS = 2;
/** What must not stay as it is, unless it is code. An escaped character is matched only to be passed over. */
const RISKY = new RegExp(
  [
    /\\[\\<![]|<https?:\/\/[\w./?=&%#:~+-]+>/,
    /<|!(?=\[)/, // HTML, and an image, which a viewer would fetch
    /\[(?=(?:[^[\]\\]|\\.){1,999}\]:)/, // a link definition, which holds for the whole document
    /(?<=^[ \t>*+\-\d.)]{0,40})#{1,6}(?=\s|$)/, // a heading
    /(?<=[^\n]\n[ \t>]{0,40})(?:=+|-+)(?=[ \t]*$)/, // the line under a heading
  ]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);

/** A whole fenced block, or the marks of a heading. At the very start of a line, they can be nothing else. */
const SIMPLE_BLOCK = /^```\w*\n(?:(?!.*```).*\n)*```$|^#{1,6}(?= )/gm;

const plain = (text: string): string => inert(text).replace(/[\u2028\u2029]/g, "\n");

/** A block of code, without control codes. */
export const fenced = (text: string, language = ""): string => codeBlock(plain(text), language);

/** Blocks that are hidden behind one line of plain text. */
export function folded(summary: string, ...blocks: string[]): string {
  const line = inert(summary.replace(/\s+/g, " ")).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
  return [`<details>\n<summary>${line}</summary>`, ...blocks, "</details>"].join("\n\n");
}

/** Text for a heading, in which no character has a meaning. */
export const literal = (line: string): string => line.replace(/[\\`*_[\]<>&#~|!]/g, "\\$&");

/** Markdown that still renders. It is a quotation, as that ends every fence and list that the text leaves open. */
export async function quoted(markdown: string): Promise<string> {
  const text = plain(markdown).replace(/^\n+/, "").trimEnd();
  if (text.search(RISKY) < 0) return quote(text);
  if (text.length > LONGEST_PARSED) return fenced(text);
  if (isSimple(text)) return quote(text.replace(SIMPLE_BLOCK, (found) => (found[0] === "#" ? harmless(found) : found)));
  const parse = await loadParser();
  return attempt(() => checked(quote(defused(text, parse)), parse)) ?? fenced(text);
}

/** True if all that is risky is a plain heading or lies in a plain fence. Most answers are so, and need no parser. */
function isSimple(text: string): boolean {
  const rest = text.replace(SIMPLE_BLOCK, "x");
  return !/```|~~~/.test(rest) && rest.search(RISKY) < 0;
}

const quote = (text: string): string => text.replace(/^/gm, "> ").replace(/^> $/gm, ">");

/** Gives every token of a text, the nested ones too. */
type Parse = (markdown: string) => Token[];

async function loadParser(): Promise<Parse> {
  const { lexer, walkTokens } = await import("marked");
  return (markdown) => {
    const tokens: Token[] = [];
    walkTokens(lexer(markdown), (token) => void tokens.push(token));
    return tokens;
  };
}

/**
 * Makes harmless what is risky and not in code. To learn what is in code, each risky place is replaced by its offset
 * between two control codes, and the result is parsed. `plain` has removed the text's own control codes.
 */
function defused(text: string, parse: Parse): string {
  const numbered = text.replace(RISKY, (_, at: number) => `\x01${at}\x02`);
  const code = parse(quote(numbered)).filter(({ type }) => type === "code" || type === "codespan");
  const inCode = new Set(code.flatMap(({ raw }) => raw.match(/(?<=\x01)\d+/g) ?? []).map(Number));
  return text.replace(RISKY, (found, at: number) => (inCode.has(at) ? found : harmless(found)));
}

function harmless(found: string): string {
  if (found.startsWith("#")) return "#".repeat(Math.min(6, found.length + OWN_LEVELS));
  if (/^[=-]/.test(found)) return `\n${found}`;
  if (found === "<") return "&lt;";
  return found.length === 1 ? `\\${found}` : found;
}

/** A change can alter how the rest is read, so the result is parsed once more. */
function checked(markdown: string, parse: Parse): string | undefined {
  const reachesOut = (token: Token): boolean =>
    /^(html|def|image)$/.test(token.type) || (token.type === "heading" && token.depth <= OWN_LEVELS);
  return parse(markdown).some(reachesOut) ? undefined : markdown;
}
