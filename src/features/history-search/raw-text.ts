/** Finds lines in bytes without decoding them as UTF-8, which would cost more than the search. */
import { isAscii } from "node:buffer";

/** Bytes, and what is known of the characters in them. */
export interface RawText {
  /** The bytes as Latin-1, for a pattern to run on. */
  text: string;
  isAscii: boolean;
  /** Some character is written as a \u escape. */
  hasEscapes: boolean;
  /** The characters whose UTF-8 starts with this byte; undefined if there are too many to list. */
  startingWith(byte: number): string[] | undefined;
}

/** Whole lines of a file, and where they start in it. */
interface Block {
  bytes: Buffer;
  offset: number;
}

/** V8 makes a string of this size ten times faster, byte for byte, than one of over 128 kB. */
export const PIECE_BYTES = 64 * 1024;
const NEWLINE = 10;
const MOST_LISTED = 32;
/** The escapes of control codes, as in coloured output, hide no letter. */
const ESCAPE = /\\u(?!00[01])/;

export function rawText(bytes: Buffer): RawText {
  const text = bytes.toString("latin1");
  const lists = new Map<number, string[] | undefined>();
  function list(byte: number): string[] | undefined {
    const places: number[] = [];
    for (let at = bytes.indexOf(byte); at >= 0; at = bytes.indexOf(byte, at + 1)) {
      if (places.push(at) > MOST_LISTED) return undefined;
    }
    const size = byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
    return places.map((at) => bytes.toString("utf8", at, at + size));
  }
  return {
    text,
    isAscii: isAscii(bytes),
    hasEscapes: text.includes("\\u") && ESCAPE.test(text),
    startingWith: (byte) => (lists.has(byte) ? lists : lists.set(byte, list(byte))).get(byte),
  };
}

/** Cuts a block of whole lines into pieces of whole lines, last piece first. */
export function* piecesBackward({ bytes, offset }: Block): Generator<Block> {
  for (let end = bytes.length; end > 0; ) {
    const start = end > PIECE_BYTES ? bytes.lastIndexOf(NEWLINE, end - PIECE_BYTES) + 1 : 0;
    yield { bytes: bytes.subarray(start, end), offset: offset + start };
    end = start;
  }
}

/** Where the line after the one that holds `at` starts. */
export const lineEnd = ({ text }: RawText, at: number): number => text.indexOf("\n", at) + 1 || text.length;

/**
 * The starts of the lines in which every one of these global patterns matches.
 * Each pattern goes on from the line that the one before it reached, so the rarest one skips most of the text.
 */
export function linesMatching(raw: RawText, patterns: RegExp[]): number[] {
  const { text } = raw;
  const starts: number[] = [];
  for (let start = 0, index = 0, agreeing = 0; start < text.length; index = (index + 1) % patterns.length) {
    const pattern = patterns[index] as RegExp;
    pattern.lastIndex = start;
    const at = pattern.exec(text)?.index;
    if (at === undefined) break;
    const lineStart = at === start ? start : text.lastIndexOf("\n", at - 1) + 1;
    agreeing = lineStart === start ? agreeing + 1 : 1;
    start = lineStart;
    if (agreeing < patterns.length) continue;
    starts.push(start);
    [start, agreeing] = [lineEnd(raw, at), 0];
  }
  return starts;
}
