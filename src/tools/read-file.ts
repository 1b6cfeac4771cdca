import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import description from "../../prompts/tools/read_file.md?raw";
import { isBinary, notText, OPENING_BYTES, undecodedNote, wideEncodingOf } from "../core/encoding.ts";
import type { SeenFile } from "../core/entries.ts";
import { count, formatBytes } from "../core/format.ts";
import { decode, fill } from "../core/text.ts";
import { defineTool, parameters, type ToolContext } from "../core/tool.ts";
import { lookAlikeSpelling, toolPath } from "../store/paths.ts";
import { versionOf } from "./file-version.ts";
import { headOf } from "./guard.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "./images.ts";
import { nearNames } from "./near-names.ts";
import { checkPdfSize, isPdf, pdfText } from "./pdf.ts";

interface Args {
  path: string;
  offset?: number;
  limit?: number;
  /** Bytes to pass over in the first line. It lets the model page through a line longer than a page. */
  column?: number;
}

/** A file's text as UTF-8, which can be read from any position. */
interface Content {
  size: number;
  read(position: number, length: number, buffer?: Buffer): Buffer;
}

const SCAN_BYTES = 1024 * 1024;
/** The lines of a longer file are estimated from this much. */
const COUNTED_BYTES = 8 * SCAN_BYTES;
const MAX_WIDE_BYTES = 256 * 1024 * 1024;
const NOTE_BYTES = 120;

/** The latest PDF, so that paging through it extracts it once. */
let lastPdf: { path: string; version: string; text: string } | undefined;

/** Gives one page of a text file or a PDF, or attaches an image. */
export const readFile = defineTool<Args>({
  name: "read_file",
  description: fill(description),
  parameters: parameters(
    { path: { type: "string" }, offset: { type: "integer" }, limit: { type: "integer" }, column: { type: "integer" } },
    "path",
  ),
  effect: "read",
  subject: ({ path }) => ({ path }),
  async run(args, context) {
    const path = toolPath(args.path, context.folder);
    if (!existsSync(path)) throw new Error(`${path} does not exist.${nearNames(path, context.isHidden)}`);
    const size = sizeOfFile(path);
    const file = openSync(path, "r");
    try {
      const opening = readAt(file, 0, OPENING_BYTES);
      const mediaType = imageTypeOf(opening);
      if (!mediaType) {
        const version = versionOf(path);
        const content = isPdf(opening)
          ? await pdfContent({ path, version }, size, context.signal)
          : textContent(file, size, opening);
        const page = await readPage(content, args, context);
        context.noteSeen({ path, version, spelling: lookAlikeSpelling(args.path, context.folder) });
        return page;
      }
      if ((args.offset ?? 1) > 1 || args.column)
        throw new Error("This is an image, which has no lines. Give only path.");
      if (size > MAX_IMAGE_BYTES)
        throw new Error(`The image is over ${formatBytes(MAX_IMAGE_BYTES)}. Scale it down first.`);
      context.attach(readFileSync(path), mediaType);
      return `Image, ${mediaType}, ${formatBytes(size)}.`;
    } finally {
      closeSync(file);
    }
  },
});

/** The size of an ordinary file. Anything else is an error, as opening a pipe or a device could block for ever. */
export function sizeOfFile(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path} does not exist.`);
  if (stats.isDirectory()) throw new Error(`${path} is a folder. List it with search_files.`);
  if (!stats.isFile()) throw new Error(`${path} is not an ordinary file.`);
  return stats.size;
}

function readAt(file: number, position: number, length: number, buffer: Buffer = Buffer.allocUnsafe(length)): Buffer {
  return buffer.subarray(0, readSync(file, buffer, 0, length, position));
}

function inMemory(text: string): Content {
  const bytes = Buffer.from(text);
  return { size: bytes.length, read: (position, length) => Buffer.from(bytes.subarray(position, position + length)) };
}

async function pdfContent({ path, version }: SeenFile, size: number, signal: AbortSignal): Promise<Content> {
  checkPdfSize(size, "This PDF");
  if (lastPdf?.path !== path || lastPdf.version !== version)
    lastPdf = { path, version, text: await pdfText(readFileSync(path), signal) };
  return inMemory(lastPdf.text);
}

function textContent(file: number, size: number, opening: Buffer): Content {
  if (isBinary(opening)) throw notText(`This file (${formatBytes(size)})`);
  if (!wideEncodingOf(opening)) return { size, read: (...range) => readAt(file, ...range) };
  if (size > MAX_WIDE_BYTES)
    throw new Error(`This is UTF-16 text of over ${formatBytes(MAX_WIDE_BYTES)}. Convert it with iconv first.`);
  return inMemory(decode(readAt(file, 0, size)));
}

async function readPage(file: Content, args: Args, context: ToolContext): Promise<string> {
  const room = context.outputBytes - NOTE_BYTES;
  const page = await pageWithin(room, file, args, context);
  if (Buffer.byteLength(page) <= context.outputBytes) return page;
  // A byte that cannot be decoded takes three, and the guard would cut the middle out of a page that is too long.
  return pageWithin(Math.max(1, Math.floor((room - NOTE_BYTES) / 3)), file, args, context);
}

async function pageWithin(room: number, file: Content, args: Args, context: ToolContext): Promise<string> {
  if ([args.offset, args.limit, args.column].some((number = 0) => number < 0))
    throw new Error("offset, limit and column cannot be negative. For the end of a file, use tail in the shell.");
  const offset = args.offset || 1;
  const column = args.column ?? 0;
  const start = (await startOfLine(file, offset, context.signal)) + column;
  const bytes = file.read(start, room + 1);
  if (column) hideSecretsAcross(0, { file, start, bytes }, context.secrets);
  if (!bytes.length)
    return file.size
      ? `[The file ends before line ${offset}${column ? `, column ${column}` : ""}.]`
      : "[The file is empty.]";

  const limit = args.limit && args.limit > 0 ? args.limit : Number.POSITIVE_INFINITY;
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

/** Stars out the page's part of a secret that lies across a cut, where masking would not know it. */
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
