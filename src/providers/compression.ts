/** Decompresses a body as it is read, so that each reader's limit on size holds for the decompressed bytes. */

import { pipeline } from "node:stream";
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from "node:zlib";
import { codeOf } from "../core/errors.ts";
import type { HttpResponse } from "../core/http.ts";

type Body = HttpResponse["body"];

/** The response with a plain body. */
export function decompressed({ statusCode, headers: all, body }: HttpResponse): HttpResponse {
  const { "content-encoding": encoding, "content-length": _packedLength, ...headers } = all;
  const codings = `${encoding}`.toLowerCase().match(/[\w-]+/g) ?? [];
  return { statusCode, headers, body: codings.filter((coding) => coding !== "identity").reduceRight(unpack, body) };
}

async function* unpack(body: Body, coding: string): Body {
  const chunks = body[Symbol.asyncIterator]();
  try {
    const first = await chunks.next();
    if (first.done) return;
    // Servers send "deflate" both with and without the zlib header.
    const deflate = (first.value[0] ?? 0) % 16 === 8 ? createInflate : createInflateRaw;
    const open = { gzip: createGunzip, "x-gzip": createGunzip, br: createBrotliDecompress, deflate }[coding];
    if (typeof open !== "function") throw new Error(`It is compressed with ${coding}, which cannot be read.`);
    const unpacker = open();
    unpacker.write(first.value);
    // The callback can be empty, because the unpacker also throws each failure to its reader.
    yield* pipeline({ [Symbol.asyncIterator]: () => chunks }, unpacker, () => {});
  } catch (error) {
    throw /^(Z_|ERR__)/.test(codeOf(error)) ? new Error(`Its ${coding} data is damaged.`) : error;
  } finally {
    chunks.return?.().catch(() => {});
  }
}
