/** Keeps a file's encoding, byte order mark and line ends when its text is changed. */
import { isUtf8 } from "node:buffer";
import { encodeLike, wideEncodingOf } from "../core/encoding.ts";
import { decode } from "../core/text.ts";

const BOM = "\ufeff";

interface Transcoded {
  /** The content as UTF-8 if the file is UTF-16, and else unchanged. A byte order mark stays. */
  bytes: Buffer;
  /** Turns such bytes back into the file's own encoding. */
  restore(bytes: Buffer): Buffer;
  /** False for UTF-16 with damaged characters, which would not survive the way back. */
  isLossless: boolean;
}

export function transcoded(content: Buffer): Transcoded {
  if (!wideEncodingOf(content)) return { bytes: content, restore: (bytes) => bytes, isLossless: true };
  const bytes = Buffer.from(BOM + decode(content));
  const restore = (changed: Buffer): Buffer => encodeLike(content, decode(changed));
  return { bytes, restore, isLossless: restore(bytes).equals(content) };
}

/** True for text in an encoding such as Windows-1252. UTF-8 with a few stray bytes is not. */
export function isOtherEncoding(bytes: Buffer): boolean {
  if (isUtf8(bytes)) return false;
  const foreign = bytes.toString().replace(/[\0-\x7f]+/g, "");
  return foreign.replaceAll("\ufffd", "").length < foreign.length / 2;
}

/** The bytes for new text in the style of the old content, and a sentence for the model if there is more to say. */
export function inStyleOf(before: Buffer, text: string, path: string): { after: Buffer; remark: string } {
  const { bytes, restore, isLossless } = transcoded(before);
  if (!(isLossless && isUtf8(bytes)) && text.includes("\ufffd")) {
    throw new Error(
      `${path} is not UTF-8, and you were shown \ufffd for some of its characters. Writing that would destroy them. Use edit_file on the text around them.`,
    );
  }
  const old = bytes.toString();
  const hasCrlf = old.split("\r\n").length > old.split(/(?<!\r)\n/).length;
  const lines = hasCrlf && !text.includes("\r") ? text.replaceAll("\n", "\r\n") : text;
  const whole = old.startsWith(BOM) && !text.startsWith(BOM) ? BOM + lines : lines;
  const remarks = [
    lines !== text && " Its CRLF line ends were kept.",
    isOtherEncoding(bytes) && " It is UTF-8 now, which it was not before.",
  ];
  return { after: restore(Buffer.from(whole)), remark: remarks.filter(Boolean).join("") };
}
