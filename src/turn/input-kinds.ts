/** Tells what a pipe or an attached file holds, and gives it as an image or as text. */
import { isBinary, notText, OPENING_BYTES, wideEncodingOf } from "../core/encoding.ts";
import { AgentError } from "../core/errors.ts";
import { formatBytes } from "../core/format.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "../tools/images.ts";
import { checkPdfSize, isPdf, pdfText } from "../tools/pdf.ts";

/** Input that goes on past this is taken to be endless. */
const MAX_INPUT_BYTES = 1024 * 1024 * 1024;

export interface InputImage {
  bytes: Buffer;
  mediaType: string;
}

/** Returns an image, or else passes the text to `write` piece by piece, as a string or as UTF-8. */
export async function readContent(
  name: string,
  chunks: AsyncIterable<Uint8Array>,
  write: (text: Buffer | string) => void,
  signal: AbortSignal,
): Promise<InputImage | undefined> {
  const held: Buffer[] = [];
  let kind: Kind | undefined;
  let size = 0;
  for await (const chunk of withWholeOpening(chunks)) {
    signal.throwIfAborted();
    kind ??= kindOf(chunk, name);
    size += chunk.length;
    if (size > MAX_INPUT_BYTES)
      throw new AgentError("usage", `${name} is over 1 GB, or has no end. Pass a part of it, as with head or tail.`);
    if (kind.mediaType && size > MAX_IMAGE_BYTES)
      throw new AgentError("usage", `${name} is an image of over ${formatBytes(MAX_IMAGE_BYTES)}. Scale it down.`);
    if (kind.isPdf) checkPdfSize(size, name);
    if (kind.mediaType || kind.isPdf) held.push(chunk);
    else write(kind.decoder?.decode(chunk, { stream: true }) ?? chunk);
  }
  if (kind?.decoder) write(kind.decoder.decode());
  if (kind?.isPdf) write(await pdfText(Buffer.concat(held), signal, name));
  return kind?.mediaType ? { bytes: Buffer.concat(held), mediaType: kind.mediaType } : undefined;
}

interface Kind {
  mediaType?: string;
  isPdf?: boolean;
  decoder?: InstanceType<typeof TextDecoder>;
}

function kindOf(opening: Buffer, name: string): Kind {
  const mediaType = imageTypeOf(opening);
  if (mediaType) return { mediaType };
  if (isPdf(opening)) return { isPdf: true };
  if (isBinary(opening)) throw notText(name);
  const encoding = wideEncodingOf(opening);
  return encoding ? { decoder: new TextDecoder(encoding) } : {};
}

/** Joins the first chunks until there is enough to tell their kind, as a pipe may give one byte at a time. */
async function* withWholeOpening(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let opening: Buffer | undefined = Buffer.alloc(0);
  for await (const piece of chunks) {
    const chunk: Buffer = opening
      ? Buffer.concat([opening, piece])
      : Buffer.from(piece.buffer, piece.byteOffset, piece.length);
    opening = opening && chunk.length < OPENING_BYTES ? chunk : undefined;
    if (!opening) yield chunk;
  }
  if (opening) yield opening;
}
