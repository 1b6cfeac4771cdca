/** Reads the file that holds the whole of a long output. It may be huge, so it is read a block at a time. */
import { attempt } from "../../core/errors.ts";
import { logSize } from "../../store/log-reader.ts";
import { readRange } from "../../store/read.ts";

const NEWLINE = 10;
const BLOCK_BYTES = 256 * 1024;

/** The bytes of a file. Each block is valid until the next one is asked for. */
function* blocksOf(file: string): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(BLOCK_BYTES);
  for (let from = 0, size = logSize(file); from < size; from += BLOCK_BYTES)
    yield readRange(file, from, from + BLOCK_BYTES, buffer);
}

function countLines(blocks: Iterable<Buffer>): number {
  let lines = 0;
  let isLineOpen = false;
  for (const block of blocks) {
    for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE, at + 1)) lines++;
    isLineOpen = block.length > 0 && block.at(-1) !== NEWLINE;
  }
  return lines + Number(isLineOpen);
}

/** The lines of the whole output, of which the text may be only the two ends. */
export const lineCount = (text: string, file?: string): number =>
  (file && attempt(() => countLines(blocksOf(file)))) || countLines([Buffer.from(text.trimEnd())]);

/** The last bytes of a saved output as text, or undefined if the file is gone. */
export function endOfOutput(file: string, most: number): { text: string; isCut: boolean } | undefined {
  const size = logSize(file);
  if (!size) return undefined;
  const bytes = readRange(file, Math.max(0, size - most), size);
  // The cut may fall inside a character.
  return { text: bytes.toString().replace(/^\ufffd+/, ""), isCut: size > most };
}
