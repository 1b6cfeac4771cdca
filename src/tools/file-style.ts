/** Keeps a file's encoding, byte order mark and line ends when its text is changed. */
import { isUtf8 } from "node:buffer";

const BOM = "\ufeff";

export interface Transcoded {
  /** The content in UTF-8, or unchanged if it is in an encoding that we cannot name. */
  bytes: Buffer;
  /** Turns such bytes back into the file's own encoding. */
  restore(bytes: Buffer): Buffer;
}

export function transcoded(content: Buffer): Transcoded {
  const order = content.length % 2 ? "" : content.toString("hex", 0, 2);
  if (order !== "fffe" && order !== "feff") return { bytes: content, restore: (bytes) => bytes };
  const inOrder = (bytes: Buffer): Buffer => (order === "feff" ? Buffer.from(bytes).swap16() : bytes);
  return {
    bytes: Buffer.from(inOrder(content).toString("utf16le")),
    restore: (bytes) => inOrder(Buffer.from(bytes.toString(), "utf16le")),
  };
}

/** True for text in an encoding such as Windows-1252. UTF-8 with a few stray bytes is not. */
export function isOtherEncoding(bytes: Buffer): boolean {
  if (isUtf8(bytes)) return false;
  const foreign = bytes.toString().replace(/[\0-\x7f]+/g, "");
  return foreign.replaceAll("\ufffd", "").length < foreign.length / 2;
}

/** The bytes for new text in the style of the old content, and a sentence for the model if there is more to say. */
export function inStyleOf(before: Buffer, text: string, path: string): { after: Buffer; remark: string } {
  const { bytes, restore } = transcoded(before);
  if (!isUtf8(bytes) && text.includes("\ufffd")) {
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
