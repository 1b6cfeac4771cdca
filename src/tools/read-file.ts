import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import description from "../../prompts/tools/read_file.md?raw";
import { count, formatBytes } from "../core/format.ts";
import { decode, fill } from "../core/text.ts";
import { defineTool, parameters, type ToolContext } from "../core/tool.ts";
import { toolPath } from "../store/paths.ts";
import { versionOf } from "./file-version.ts";
import { headOf } from "./guard.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "./images.ts";

interface Args {
  path: string;
  offset?: number;
  limit?: number;
  /** Bytes to pass over in the first line. It lets the model page through a line longer than a page. */
  column?: number;
}

const SCAN_BYTES = 1024 * 1024;
const NOTE_BYTES = 120;

/** Gives one page of a text file, or attaches an image. */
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
    const size = sizeOfFile(path);
    const file = openSync(path, "r");
    try {
      const opening = readAt(file, 0, 12);
      const mediaType = imageTypeOf(opening);
      if (!mediaType) {
        const version = versionOf(path);
        const page = await readPage(file, size, args, context);
        context.noteSeen({ path, version });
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

function readAt(file: number, position: number, length: number, buffer = Buffer.allocUnsafe(length)): Buffer {
  return buffer.subarray(0, readSync(file, buffer, 0, length, position));
}

async function readPage(file: number, size: number, args: Args, context: ToolContext): Promise<string> {
  if ([args.offset, args.limit, args.column].some((number = 0) => number < 0))
    throw new Error("offset, limit and column cannot be negative. For the end of a file, use tail in the shell.");
  const offset = args.offset || 1;
  const column = args.column ?? 0;
  const room = context.outputBytes - NOTE_BYTES;
  const start = (await startOfLine(file, offset, context.signal)) + column;
  const bytes = readAt(file, start, room + 1);
  if (column) hideSecretsAcross(0, { file, start, bytes }, context.secrets);
  if (!bytes.length)
    return size
      ? `[The file ends before line ${offset}${column ? `, column ${column}` : ""}.]`
      : "[The file is empty.]";
  if (offset === 1 && !column && bytes.subarray(0, 1024).includes(0)) {
    throw new Error(
      `This is a binary file (${formatBytes(size)}), or text that is not UTF-8. Use a shell command on it.`,
    );
  }

  const limit = args.limit && args.limit > 0 ? args.limit : Number.POSITIVE_INFINITY;
  let lines = 0;
  let end = 0;
  for (let next = bytes.indexOf(10); next >= 0 && next < room && lines < limit; next = bytes.indexOf(10, end)) {
    end = next + 1;
    lines++;
  }
  if (end === bytes.length || (lines < limit && bytes.length <= room)) return decode(bytes);
  if (lines)
    return `${decode(bytes.subarray(0, end))}[The file has ${formatBytes(size)}. Go on with offset=${offset + lines}.]`;
  const piece = headOf(bytes, room);
  hideSecretsAcross(piece.length, { file, start, bytes }, context.secrets);
  return `${decode(piece)}\n[This line is longer than a page. Go on with offset=${offset}, column=${column + piece.length}.]`;
}

/** Stars out the page's part of a secret that lies across a cut, where masking would not know it. */
function hideSecretsAcross(
  cut: number,
  page: { file: number; start: number; bytes: Buffer },
  secrets: readonly string[],
): void {
  for (const secret of secrets) {
    const length = Buffer.byteLength(secret);
    const from = Math.max(0, page.start + cut - length + 1);
    const found = readAt(page.file, from, page.start + cut + length - 1 - from).indexOf(secret);
    const at = from + found - page.start;
    if (found >= 0) page.bytes.fill("*", Math.max(0, at), Math.min(page.bytes.length, at + length));
  }
}

async function startOfLine(file: number, line: number, signal: AbortSignal): Promise<number> {
  if (line === 1) return 0;
  const buffer = Buffer.allocUnsafe(SCAN_BYTES);
  let current = 1;
  for (let position = 0; ; position += SCAN_BYTES) {
    const bytes = readAt(file, position, SCAN_BYTES, buffer);
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) {
      if (++current === line) return position + at + 1;
    }
    if (bytes.length < SCAN_BYTES)
      throw new Error(`The file ends before line ${line}: it has at most ${count(current, "line")}.`);
    await new Promise(setImmediate);
    signal.throwIfAborted();
  }
}
