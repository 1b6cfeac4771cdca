/** A response's bytes, within a limit. */
import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate, inflateRaw } from "node:zlib";
import { codeOf } from "../../core/errors.ts";
import type { HttpResponse } from "../../core/http.ts";

const MAX_MB = 10;
const MAX_BYTES = MAX_MB * 2 ** 20;
const tooLarge = (): Error => new Error(`It is larger than the limit of ${MAX_MB} MB.`);

/** A header's value, or "". */
export const headerOf = ({ headers }: HttpResponse, name: string): string => [headers[name] ?? ""].flat()[0] ?? "";

function unpack(bytes: Buffer, coding: string): Promise<Buffer> {
  // Servers send "deflate" both with and without the zlib header.
  const deflate = (bytes.readUInt8(0) & 15) === 8 ? inflate : inflateRaw;
  const unpacker = { gzip: gunzip, "x-gzip": gunzip, br: brotliDecompress, deflate }[coding];
  if (typeof unpacker !== "function") throw new Error(`It is compressed with ${coding}, which cannot be read.`);
  return promisify<Buffer, { maxOutputLength: number }, Buffer>(unpacker)(bytes, { maxOutputLength: MAX_BYTES }).catch(
    (error) => {
      throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : new Error(`Its ${coding} data is damaged.`);
    },
  );
}

/** The whole body, decompressed. */
export async function bytesOf(response: HttpResponse): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body) {
    size += chunk.length;
    if (size > MAX_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  let bytes: Buffer = Buffer.concat(chunks);
  const codings = `${response.headers["content-encoding"] ?? ""}`.toLowerCase().match(/[\w-]+/g) ?? [];
  for (const coding of codings.reverse())
    if (bytes.length && coding !== "identity") bytes = await unpack(bytes, coding);
  return bytes;
}
