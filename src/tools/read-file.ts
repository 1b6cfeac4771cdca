import { closeSync, existsSync, openSync, readFileSync, readSync } from "node:fs";
import description from "../../prompts/tools/read_file.md?raw";
import { isBinary, notText, OPENING_BYTES, wideEncodingOf } from "../core/encoding.ts";
import type { SeenFile } from "../core/entries.ts";
import { formatBytes } from "../core/format.ts";
import { decode, fill } from "../core/text.ts";
import { defineTool, parameters } from "../core/tool.ts";
import { lookAlikeSpelling, toolPath } from "../store/paths.ts";
import { versionOf } from "./file-version.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "./images.ts";
import { nearNames } from "./near-names.ts";
import { sizeOfFile } from "./ordinary-file.ts";
import { checkPdfSize, isPdf, pdfText } from "./pdf.ts";
import { type Content, type PageArgs, readPage } from "./read-page.ts";

const MAX_WIDE_BYTES = 256 * 1024 * 1024;

/** The latest PDF, so that paging through it extracts it once. */
let lastPdf: { path: string; version: string; text: string } | undefined;

/** Gives one page of a text file or a PDF, or attaches an image. */
export const readFile = defineTool<PageArgs & { path: string }>({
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
