/**
 * Memory as one Markdown file a scope: a heading for each block, and a list item for each entry.
 * An edit rewrites only the lines of the entries that it changes, so that what a person wrote there stays.
 */

import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { rewriteText } from "../../core/encoding.ts";
import { unlessMissing } from "../../core/errors.ts";
import type { Blocks, MemoryStore } from "../../core/memory.ts";
import { newId } from "../../core/text.ts";
import { namesIn, storeFile } from "../../store/files.ts";
import { withLock } from "../../store/lock.ts";
import { checkName } from "../../store/paths.ts";
import { asText, MAX_TEXT_BYTES, readBytes, readText } from "../../store/read.ts";
import type { Runtime } from "../../turn/types.ts";
import { tidyEntry } from "./edits.ts";

const DEFAULT_BLOCK = "memory";
export const PROJECT_BLOCK = "project";
const HEADING = /^#{1,6}[ \t]/;
/** Only a top heading of one word names a block. Others are the person's own order within one. */
const BLOCK_HEADING = /^##?[ \t]+([\p{L}\p{N}_-]+)[\s:#]*$/u;
const BULLET = /^(?:[-*+•]|\d+\.)(?:[ \t]+|$)/;

/** Lines that belong together: a heading, an entry, or a blank. */
interface Piece {
  block: string;
  lines: string[];
  isEntry: boolean;
}

/** The file of a scope. A sub-agent's scope is "scope/session/agent", and a project's is "scope/project". */
export const memoryFile = (state: string, scope: string): string =>
  `${join(state, "memory", ...scope.split("/").map((part) => checkName(part, "a memory scope")))}.md`;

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

/** A text in two parts: the lines of the `project` block, and all others. */
export function splitOffProject(text: string): { general: string; project: string } {
  const pieces = toPieces(text);
  const part = (isProject: boolean): string =>
    pieces
      .filter(({ block }) => (block === PROJECT_BLOCK) === isProject)
      .flatMap(({ lines }) => lines.map((line) => `${line}\n`))
      .join("")
      .replace(/\n+$/, "\n");
  return { general: part(false), project: part(true) };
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

/** Rewrites a memory file under its lock, from what it holds at that moment. */
export function rewriteMemory(file: string, rewrite: (text: string) => string): Promise<void> {
  return withLock(file, () => {
    const bytes = readBytes(file, MAX_TEXT_BYTES) ?? Buffer.alloc(0);
    storeFile(
      file,
      rewriteText(bytes, file, () => rewrite(asText(bytes, file))),
    );
  });
}

/** The store that the program gave, or else the files under the state folder. */
export const memoryStore = ({ memory, paths }: Runtime, warn?: (note: string) => void): MemoryStore =>
  memory ?? fileMemory(paths.state, warn);

const fileMemory = (state: string, warn?: (note: string) => void): MemoryStore => ({
  read: (scope) => parseMemory(readText(memoryFile(state, scope), MAX_TEXT_BYTES, warn) ?? ""),
  update: (scope, block, change) => rewriteMemory(memoryFile(state, scope), (text) => changeBlock(text, block, change)),
});

/** The folders that hold the memory of a session's sub-agents, one for each scope that they have worked under. */
export const agentMemoryFolders = (state: string, session: string): string[] =>
  namesIn(join(state, "memory"))
    .map((scope) => join(state, "memory", scope, session))
    .filter(existsSync);

/** Renames the memory files of a sub-agent, so that they are kept but no longer read. */
export function setAgentMemoryAside(state: string, session: string, id: string): void {
  const aside = `${id}~${newId()}`;
  // The folder beside its file holds its `project` blocks.
  for (const folder of agentMemoryFolders(state, session))
    for (const ending of [".md", ""])
      unlessMissing(() => renameSync(join(folder, id + ending), join(folder, aside + ending)));
}
