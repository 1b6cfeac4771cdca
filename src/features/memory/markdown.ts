/**
 * Memory as Markdown: a heading for each block, and a list item for each entry.
 * An edit rewrites only the lines of the entries that it changes, so that what a person wrote there stays.
 */
import type { Blocks } from "../../core/memory.ts";
import { tidyEntry } from "./edits.ts";

/** The block of the entries above the first heading. */
const DEFAULT_BLOCK = "memory";
const HEADING = /^#{1,6}\s/;
/** Only a `#` or `##` heading of one word starts a block. A person may use other headings to order a block. */
const BLOCK_HEADING = /^##?\s+([\p{L}\p{N}_-]+)[\s:#]*$/u;
const BULLET = /^(?:[-*+•]|\d+\.)(?:\s+|$)/;

/** Lines that belong together: a heading, an entry, or a blank. */
interface Piece {
  block: string;
  lines: string[];
  isEntry: boolean;
}

function toPieces(text: string): Piece[] {
  const pieces: Piece[] = [];
  let block = DEFAULT_BLOCK;
  for (const line of text ? text.replace(/\n$/, "").split("\n") : []) {
    const last = pieces.at(-1);
    block = BLOCK_HEADING.exec(line)?.[1]?.toLowerCase() ?? block;
    if (last?.isEntry && /^[ \t]+\S/.test(line)) last.lines.push(line);
    else pieces.push({ block, lines: [line], isEntry: !HEADING.test(line) && line.replace(BULLET, "").trim() !== "" });
  }
  return pieces;
}

const entryOf = ({ lines }: Piece): string =>
  tidyEntry(
    lines
      .map((line, index) => (index ? line.replace(/^( {1,2}|\t)/, "") : line.trimStart().replace(BULLET, "")))
      .join("\n"),
  );

/** Further lines are indented, so that none can pass for a heading or another entry. */
export const asListItem = (entry: string): string => `- ${entry.replaceAll("\n", "\n  ")}`;

/** The blocks in a memory file's text. */
export function parseMemory(text: string): Blocks {
  const blocks: Blocks = Object.create(null);
  for (const piece of toPieces(text)) {
    blocks[piece.block] ??= [];
    if (piece.isEntry) blocks[piece.block]?.push(entryOf(piece));
  }
  return blocks;
}

/** A text in two parts: the lines of one block, and all others. */
export function splitOff(text: string, block: string): { inside: string; outside: string } {
  const pieces = toPieces(text);
  const part = (isInside: boolean): string =>
    pieces
      .filter((piece) => (piece.block === block) === isInside)
      .flatMap(({ lines }) => lines.map((line) => `${line}\n`))
      .join("")
      .replace(/\n+$/, "\n");
  return { inside: part(true), outside: part(false) };
}

/** The text with one block's entries changed. */
export function changeBlock(text: string, block: string, change: (entries: string[]) => string[]): string {
  const pieces = toPieces(text);
  const slots = pieces.filter((piece) => piece.block === block && piece.isEntry);
  const unplaced = [...change(slots.map(entryOf))];
  const freed: Piece[] = [];
  for (const slot of slots) {
    const place = unplaced.indexOf(entryOf(slot));
    if (place < 0) freed.push(slot);
    else unplaced.splice(place, 1);
  }
  // Entries that stay keep their lines. A new one takes the place of one that went, or else goes at the end.
  const items = unplaced.map((entry) => [asListItem(entry)]);
  for (const slot of freed) slot.lines = items.shift() ?? [];
  const end = pieces.findLast((piece) => piece.block === block && piece.lines.join("").trim());
  end?.lines.push(...items.flat());
  const lines = pieces.flatMap((piece) => piece.lines);
  if (!end && items.length) lines.push(...(lines.at(-1) ? [""] : []), `## ${block}`, ...items.flat());
  return `${lines.join("\n")}\n`;
}
