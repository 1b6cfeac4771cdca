/** The headers and the bytes of a response. */
import type { HttpResponse } from "../../core/http.ts";

const MAX_MB = 10;

/** A header's value, or "". */
export const headerOf = ({ headers }: HttpResponse, name: string): string => [headers[name] ?? ""].flat()[0] ?? "";

/** The whole body. Throws if it is too large. */
export async function bytesOf(response: HttpResponse): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body) {
    size += chunk.length;
    if (size > MAX_MB * 2 ** 20) throw new Error(`It is larger than the limit of ${MAX_MB} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
