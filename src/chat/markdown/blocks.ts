/** The blocks of some Markdown in one flat list, each with the quotes and list items that it stands in. */
import type { MarkedToken, Token } from "marked";
import { lexBlocks, withPipes } from "./lexer.ts";

export interface Line {
  text: string;
  followsGap?: boolean;
  /** The numbers that list items on this line were given, by depth. The items before them may be gone. */
  numbers?: number[];
}

export interface Container {
  /** The index of the line that opens it. */
  start: number;
  kind: "quote" | "item";
  number?: number;
}

export interface Block {
  /** "verbatim" is maths or indented code, and "fenced" is code between fences. */
  kind: "prose" | "heading" | "rule" | "fenced" | "maths" | "verbatim" | "table" | "definition";
  token: MarkedToken;
  /** Its lines without the marks of its containers, and the index of the first. */
  source: string[];
  start: number;
  containers: Container[];
  /** How many of the containers began before this block. */
  inherited: number;
  followsGap: boolean;
}

const KINDS: Record<string, Block["kind"]> = {
  heading: "heading",
  hr: "rule",
  code: "fenced",
  maths: "maths",
  table: "table",
  def: "definition",
};
const NOTHING: MarkedToken = { type: "text", raw: "", text: "" };
const squeezed = (text: string): string => withPipes(text).replace(/\s/g, "");

/** Whether a line holds nothing but the marks of quotes. */
export const isBlank = (text: string): boolean => /^[\s>]*$/.test(text);

/** Parses the lines, and notes the numbers of list items on them. */
export function blocksOf(lines: Line[]): Block[] {
  const blocks: Block[] = [];
  // Tokens do not say where they are, so each is looked for from the end of the one before.
  let cursor = 0;
  function nextLine(ending = ""): number {
    const end = squeezed(ending);
    const found = lines.findIndex(
      ({ text }, index) => index >= cursor && !isBlank(text) && squeezed(text).endsWith(end),
    );
    return found < 0 ? cursor : found;
  }

  function add(token: MarkedToken, containers: Container[]): void {
    const [printed, rest] = token.raw.split(/(?<=\x02)\s*\n(?![\s\S]*\x02)/);
    // In some nested lists the parser joins a stand-in and the text after it into one token, so they are split again.
    if (printed && rest?.trim()) {
      for (const text of [printed, rest]) add({ type: "text", raw: text, text }, containers);
      return;
    }
    const isIndented = token.type === "code" && token.codeBlockStyle === "indented";
    const kind = isIndented ? "verbatim" : (KINDS[token.type] ?? "prose");
    const before = blocks.at(-1)?.containers ?? [];
    const source = token.raw.trimEnd().split(kind === "prose" ? /\n+/ : "\n");
    const start = nextLine(source[0]);
    const inherited = containers.filter((container, depth) => container === before[depth]).length;
    blocks.push({ kind, token, source, start, containers, inherited, followsGap: Boolean(lines[start]?.followsGap) });
    cursor = start + source.length;
  }

  function walk(tokens: Token[], containers: Container[]): void {
    let checkbox = "";
    for (const token of tokens as MarkedToken[]) {
      if (token.type === "blockquote") walk(token.tokens, [...containers, { start: nextLine(), kind: "quote" }]);
      else if (token.type === "list") walkList(token, containers);
      else if (token.type === "text") add({ ...token, text: checkbox + token.text }, containers);
      else if (token.type !== "space" && token.type !== "checkbox") add(token, containers);
      checkbox = token.type === "checkbox" ? token.raw : "";
    }
  }

  function walkList(list: MarkedToken & { type: "list" }, outer: Container[]): void {
    let next = Number(list.start);
    for (const item of list.items) {
      const start = nextLine(item.raw.split("\n", 1)[0]);
      const line = lines[start] ?? { text: "" };
      line.numbers ??= [];
      const number = list.ordered ? (line.numbers[outer.length] ?? next) : undefined;
      if (number !== undefined) [line.numbers[outer.length], next] = [number, number + 1];
      const containers: Container[] = [...outer, { start, kind: "item", number }];
      const known = blocks.length;
      walk(item.tokens, containers);
      if (blocks.length === known) add(NOTHING, containers);
    }
  }

  walk(lexBlocks(lines.map(({ text }) => text).join("\n")), []);
  return blocks;
}

/** Whether a block of code or maths has had its closing line. */
export function isClosed({ kind, source: [opener = "", ...rest] }: Block): boolean {
  const fence = /`+|~+/.exec(opener)?.[0];
  const closer = kind === "maths" ? /(\$\$|\\\])\s*$/ : new RegExp(`^ {0,3}${fence}[\`~]* *$`);
  return closer.test(rest.at(-1) ?? "");
}

/** An empty heading that stands for a block that has been printed. No text holds its control code. */
const STAND_IN = "# \x02";
const CONTAINER_MARKS = /^(?:\s*(?:>|(?:[-*+]|\d+[.)])(?=\s|$)))*/;

export const isStandIn = ({ token }: Block): boolean => token.raw.includes(STAND_IN);

/** The fewest lines that leave a block's containers open, taken from those before the line `end`. */
export function openersOf({ containers }: Block, lines: Line[], end: number): Line[] {
  return lines
    .filter((_, index) => index < end && containers.some(({ start }) => start === index))
    .map((line) => {
      const marks = CONTAINER_MARKS.exec(line.text)?.[0] ?? "";
      const space = /^ {1,4}(?=\S)/.exec(line.text.slice(marks.length))?.[0] ?? " ";
      return { ...line, text: marks + space + STAND_IN };
    });
}
