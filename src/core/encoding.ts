/** Tells text from binary data, and writes text back in the encoding that it came in. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { AgentError } from "./errors.ts";
import { decode } from "./text.ts";

/** Enough of the start of some bytes to tell what they are. */
export const OPENING_BYTES = 4096;

/** The encoding of bytes that start with the mark of UTF-16. */
export function wideEncodingOf(opening: Uint8Array): string | undefined {
  const encoding = getBOMEncoding(opening);
  return encoding && encoding !== "utf-8" ? encoding : undefined;
}

/** True for data that would be noise as text. Lone NULs, as from `find -print0`, and Latin-1 letters are not. */
export function isBinary(bytes: Uint8Array): boolean {
  const start = decode(bytes.subarray(0, OPENING_BYTES)).slice(0, OPENING_BYTES / 4);
  return /\0.?\0/s.test(start) || (start.includes("\ufffd") && /[\0-\x06\x10-\x19]/.test(start));
}

/** The refusal of binary data. */
export const notText = (name: string): AgentError =>
  new AgentError("usage", `${name} is binary, not UTF-8 text. Convert it first, or save it as UTF-8.`);

/** What to say of a text in which `decode` had to replace bytes, or undefined if it did not. */
export const undecodedNote = (name: string, text: string): string | undefined =>
  text.includes("\ufffd")
    ? `${name} has \ufffd in place of bytes that are not UTF-8. Convert it, as with iconv.`
    : undefined;

/** A text in the encoding of the original, with its byte order mark. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(original);
  const bytes = Buffer.from(encoding ? `\ufeff${text}` : text, wideEncodingOf(original) ? "utf16le" : "utf8");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

/** The bytes with their text changed. Throws if decoding them loses anything. */
export function rewriteText(bytes: Buffer, name: string, change: (text: string) => string): Buffer {
  const text = decode(bytes);
  if (encodeLike(bytes, text).equals(bytes)) return encodeLike(bytes, change(text));
  throw new AgentError("usage", `Changing the file would damage it. ${undecodedNote(name, text)}`);
}
