/**
 * Renders Markdown as it arrives, so that a finished block goes to the scrollback once and for good.
 *
 * After each line the library parses what is still open: the last block, and one line for each quote or list item
 * around it. All else is printed and forgotten. So a step costs the same however long the message is, and how the text
 * was split makes no difference to its rows.
 */
import { inert } from "../../core/text.ts";
import { fit } from "../terminal/cells.ts";
import type { Theme } from "../terminal/theme.ts";
import { type Block, blocksOf, isBlank, isClosed, isStandIn, type Line, openersOf } from "./blocks.ts";
import { codeColourer } from "./code.ts";
import { awaitsDefinition, hasOpenEmphasis, type References } from "./lexer.ts";
import { marginsOf, renderBlock, type Style } from "./render.ts";

export interface MarkdownStream {
  /** Adds text, and gives the rows that are now final. */
  push(text: string, width: number): string[];
  /** The rows that may still change. */
  preview(width: number): string[];
  /** The last rows. */
  end(width: number): string[];
}

/** A longer line of prose is broken between words, so that no step works on more. */
const LONGEST_LINE = 2000;
/** A paragraph is printed in parts of about this size. A part grows up to four times as large to keep emphasis whole. */
const PART = { lines: 6, characters: 1000 };
/** How many lines a reference link waits for its address. After that the address is shown where it is defined. */
const LONGEST_WAIT = 20;
const PREVIEWED_TABLE_ROWS = 8;
const FENCE = /```|~~~/;
const MOST_UNCOLOURED_LINES = 50;

/** A block, or some rows of code, that is finished and waits its turn. */
interface Finished {
  block: Block;
  code?: string[];
  /** The count of lines when it was finished. */
  at: number;
}

const isCode = (block?: Block): boolean => block?.kind === "fenced" || block?.kind === "maths";
const languageOf = ({ token }: Block): string =>
  /^[\w+#-]*/.exec((token.type === "code" && token.lang) || "")?.[0] ?? "";

/** A renderer for one message. Whatever the text holds, it cannot drive the terminal. */
export function markdownStream(theme: Theme): MarkdownStream {
  const references: References = { links: Object.create(null), used: new Set() };
  const finished: Finished[] = [];
  let partial = "";
  let lines: Line[] = [];
  let lineCount = 0;
  let followsGap = false;
  /** The open code block or table. Only its first lines are parsed again, so the table's other rows are kept here. */
  let open: { colour?: (lines: string[]) => string[]; rows: string[] } | undefined;
  /** The open code block, if it stands at the left edge. Only a fence can end it, so other lines need no parsing. */
  let plainCode: Block | undefined;
  /** Lines of that block, which are quicker to colour together. */
  const uncoloured: string[] = [];

  /** The rows of a code block that are not yet printed. They come from the lines, as the parser changes tabs. */
  function codeRows(block: Block, from: Line[], colour: (lines: string[]) => string[]): string[] {
    const opener = from[block.start]?.text ?? "";
    const marks = block.containers.some(({ kind }) => kind === "quote") ? " \t>" : " ";
    const margin = new RegExp(`^[${marks}]{0,${Math.max(0, opener.search(/[`~$\\]/))}}`);
    const body = from
      .slice(block.start + 1, block.start + block.source.length)
      .map(({ text }) => text.replace(margin, ""));
    if (block.kind === "maths") return body;
    return isClosed(block) ? [...colour(body.slice(0, -1)), theme.dim("```")] : colour(body);
  }

  const withAllRows = (block: Block, rows: string[]): Block =>
    block.kind === "table" ? { ...block, source: block.source.toSpliced(2, 0, ...rows) } : block;

  function takeCode(block: Block): void {
    if (!open) {
      open = { colour: codeColourer(languageOf(block), theme), rows: [] };
      finished.push({ block, at: lineCount });
    }
    finished.push({ block, code: codeRows(block, lines, open.colour ?? ((code) => code)), at: lineCount });
  }

  function finish(block: Block): void {
    if (block.token.type === "def") references.links[block.token.tag] ??= block.token;
    if (isCode(block)) takeCode(block);
    else finished.push({ block: withAllRows(block, open?.rows ?? []), at: lineCount });
    open = undefined;
  }

  function isOver(block: Block): boolean {
    if (isCode(block)) return isClosed(block);
    if (block.kind !== "prose" && block.kind !== "verbatim") return block.kind !== "table";
    const { raw } = block.token;
    const size = Math.max(block.source.length / PART.lines, raw.length / PART.characters);
    const mayStartTable = block.source.at(-1)?.includes("|");
    return size >= 4 || (size >= 1 && !mayStartTable && !hasOpenEmphasis(raw));
  }

  function settle(isEnd: boolean): void {
    const blocks = blocksOf(lines).filter((block) => !isStandIn(block));
    const last = blocks.pop();
    blocks.forEach(finish);
    plainCode = undefined;
    if (!last) return;
    if (isEnd || isOver(last)) {
      finish(last);
      lines = openersOf(last, lines, lines.length);
      return;
    }
    const own = lines.slice(last.start);
    if (isCode(last)) {
      takeCode(last);
      if (last.kind === "fenced" && !last.containers.length && own[0]?.text.search(FENCE) === 0) plainCode = last;
      own.splice(1, last.source.length - 1);
    } else if (last.kind === "table") {
      open ??= { rows: [] };
      open.rows.push(...last.source.slice(2));
      own.splice(2, last.source.length - 2);
    }
    lines = [...openersOf(last, lines, last.start), ...own];
  }

  function rowsOf({ block, code }: Omit<Finished, "at">, style: Style): string[] {
    if (code) return code;
    const { lead, gap } = marginsOf(block, style);
    const opensItem = block.containers.slice(block.inherited).some(({ kind }) => kind === "item");
    const fence = block.kind === "maths" ? (block.source[0] ?? "").trim() : theme.dim(`\`\`\`${languageOf(block)}`);
    const rows = isCode(block) ? [(opensItem ? lead : "") + fence] : renderBlock(block, style);
    return block.followsGap && rows.length ? [gap, ...rows] : rows;
  }

  function release(width: number, isEnd: boolean): string[] {
    const waiting = finished.findIndex(
      ({ block, at }) =>
        !isEnd && lineCount - at < LONGEST_WAIT && !isCode(block) && awaitsDefinition(block.token.raw, references),
    );
    const ready = finished.splice(0, waiting < 0 ? finished.length : waiting);
    return ready.flatMap((each) => rowsOf(each, { width, theme, references }));
  }

  function takeUncoloured(): void {
    if (plainCode && uncoloured.length)
      finished.push({ block: plainCode, code: open?.colour?.(uncoloured.splice(0)), at: lineCount });
  }

  function takeLine(source: string, width: number): string[] {
    const text = inert(source.replace(/\r$/, ""));
    if (plainCode && !followsGap && !isBlank(text) && !FENCE.test(text) && text.length <= LONGEST_LINE) {
      lineCount++;
      if (uncoloured.push(text) === MOST_UNCOLOURED_LINES) takeUncoloured();
      return [];
    }
    takeUncoloured();
    // The parser would take a sentence right under a table for one of its rows.
    if (open?.rows.length && !text.includes("|")) lines.push({ text: "" });
    lines.push({ text, followsGap });
    followsGap = isBlank(text);
    if (followsGap) return [];
    lineCount++;
    settle(false);
    return release(width, false);
  }

  function push(text: string, width: number): string[] {
    const rows: string[][] = [];
    for (const [index, piece] of text.split("\n").entries()) {
      if (index) {
        rows.push(takeLine(partial, width));
        partial = "";
      }
      partial += piece;
      while (!open && partial.length > LONGEST_LINE) {
        const start = partial.slice(0, LONGEST_LINE).replace(/[\ud800-\udbff]$/, "");
        const length = start.lastIndexOf(" ") + 1 || start.length;
        rows.push(takeLine(partial.slice(0, length), width));
        partial = partial.slice(length);
      }
    }
    takeUncoloured();
    return [...rows, release(width, false)].flat();
  }

  function preview(width: number): string[] {
    const style = { width, theme, references: { ...references, used: new Set(references.used) } };
    const text = inert(partial.slice(0, LONGEST_LINE).replace(/\r$/, ""));
    const all = [...lines.map((line) => ({ ...line, numbers: line.numbers?.slice() })), { text, followsGap }];
    const unfinished = blocksOf(all)
      .filter((block) => !isStandIn(block))
      .flatMap((block, index) => {
        const known = index ? undefined : open;
        if (!isCode(block)) return { block: withAllRows(block, known?.rows.slice(-PREVIEWED_TABLE_ROWS) ?? []) };
        const code = codeRows(block, all, (rows) => rows.map((row) => fit(row, width)));
        return known ? { block, code } : [{ block }, { block, code }];
      });
    return [...finished, ...unfinished].flatMap((each) => rowsOf(each, style));
  }

  return {
    push,
    preview,
    end(width) {
      const rows = push("\n", width);
      settle(true);
      return rows.concat(release(width, true));
    },
  };
}

/** A whole message as rows. */
export function renderMarkdown(text: string, width: number, theme: Theme): string[] {
  const stream = markdownStream(theme);
  return stream.push(text.replace(/^\s*\n/, "").trimEnd(), width).concat(stream.end(width));
}
