/** Cuts one page out of a text of any size, and tells the model where the next one starts. */
import { undecodedNote } from "../core/encoding.ts";
import { count } from "../core/format.ts";
import { decode } from "../core/text.ts";
import type { ToolContext } from "../core/tool.ts";
import { headOf } from "./guard.ts";

export interface PageArgs {
  offset?: number;
  limit?: number;
  /** Bytes to pass over in the first line. It lets the model page through a line longer than a page. */
  column?: number;
}

/** A file's text as UTF-8, which can be read from any position. */
export interface Content {
  size: number;
  read(position: number, length: number, buffer?: Buffer): Buffer;
}

const SCAN_BYTES = 1024 * 1024;
/** The lines of a longer file are estimated from this much. */
const COUNTED_BYTES = 8 * SCAN_BYTES;
/** The room that is left free for the note at the end of a page. */
const NOTE_BYTES = 120;

/** The page that the arguments ask for. It fits the limit on a tool's output. */
export async function readPage(file: Content, args: PageArgs, context: ToolContext): Promise<string> {
  if ([args.offset, args.limit, args.column].some((number = 0) => number < 0))
    throw new Error("offset, limit and column cannot be negative. For the end of a file, use tail in the shell.");
  const room = context.outputBytes - NOTE_BYTES;
  const page = await pageWithin(room, file, args, context);
  if (Buffer.byteLength(page) <= context.outputBytes) return page;
  // Each byte that cannot be decoded grows to three. A smaller page keeps the overflow guard from cutting out its middle.
  return pageWithin(Math.max(1, Math.floor((room - NOTE_BYTES) / 3)), file, args, context);
}

async function pageWithin(room: number, file: Content, args: PageArgs, context: ToolContext): Promise<string> {
  const offset = args.offset || 1;
  const column = args.column ?? 0;
  const start = (await startOfLine(file, offset, context.signal)) + column;
  const bytes = file.read(start, room + 1);
  if (column) hideSecretsAcross(0, { file, start, bytes }, context.secrets);
  if (!bytes.length)
    return file.size
      ? `[The file ends before line ${offset}${column ? `, column ${column}` : ""}.]`
      : "[The file is empty.]";

  const limit = args.limit || Number.POSITIVE_INFINITY;
  let lines = 0;
  let end = 0;
  for (let next = bytes.indexOf(10); next >= 0 && next < room && lines < limit; next = bytes.indexOf(10, end)) {
    end = next + 1;
    lines++;
  }
  if (bytes.length <= room && (end === bytes.length || lines < limit)) return shown(bytes);
  if (lines)
    return shown(bytes.subarray(0, end), `The file has ${lineCount(file)}. Go on with offset=${offset + lines}.`);
  const piece = headOf(bytes, room);
  hideSecretsAcross(piece.length, { file, start, bytes }, context.secrets);
  return shown(
    piece,
    `This line is longer than a page. The file has ${lineCount(file)}. Go on with offset=${offset}, column=${column + piece.length}.`,
  );
}

/** A page's text, with each note on a line of its own. */
function shown(bytes: Buffer, goOn?: string): string {
  const text = decode(bytes);
  const notes = [undecodedNote("This page", text), goOn].flatMap((note) => (note ? `[${note}]` : []));
  return text + (notes.length && !text.endsWith("\n") ? "\n" : "") + notes.join("\n");
}

/** "120 lines", or an estimate if counting them would take long. */
function lineCount(file: Content): string {
  const bytes = file.read(0, Math.min(file.size || COUNTED_BYTES, COUNTED_BYTES));
  let lines = bytes.at(-1) === 10 ? 0 : 1;
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lines++;
  if (file.size <= COUNTED_BYTES) return count(lines, "line");
  const estimate = Math.round(Number(((lines * file.size) / bytes.length).toPrecision(2)));
  return `about ${count(estimate, "line")}`;
}

/** Overwrites with stars any secret that the edge of the page cuts in two, because masking finds only whole secrets. */
function hideSecretsAcross(
  cut: number,
  page: { file: Content; start: number; bytes: Buffer },
  secrets: readonly string[],
): void {
  for (const secret of secrets) {
    const length = Buffer.byteLength(secret);
    const from = Math.max(0, page.start + cut - length + 1);
    const found = page.file.read(from, page.start + cut + length - 1 - from).indexOf(secret);
    const at = from + found - page.start;
    if (found >= 0) page.bytes.fill("*", Math.max(0, at), Math.min(page.bytes.length, at + length));
  }
}

async function startOfLine(file: Content, line: number, signal: AbortSignal): Promise<number> {
  if (line === 1) return 0;
  const buffer = Buffer.allocUnsafe(SCAN_BYTES);
  let current = 1;
  for (let position = 0; ; position += SCAN_BYTES) {
    const bytes = file.read(position, SCAN_BYTES, buffer);
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) {
      if (++current === line) return position + at + 1;
    }
    if (bytes.length < SCAN_BYTES)
      throw new Error(`The file ends before line ${line}: it has at most ${count(current, "line")}.`);
    await new Promise(setImmediate);
    signal.throwIfAborted();
  }
}
