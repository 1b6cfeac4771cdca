/** HTTP requests and responses, for code that uses the connections without owning them. */
import { attempt } from "./errors.ts";

/** Gives the addresses at which a name may be reached. To refuse a name, it throws an error that has no `code`. */
export type Resolver = (name: string) => Promise<{ address: string; family: number }[]>;

interface HttpRequest {
  url: string;
  /** Default: POST with a body, and GET without. */
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  /** The longest silence from the server; 0 for no limit. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Sending it twice does no harm. */
  isRepeatable?: boolean;
  /** Used in place of the system's lookup, as the socket connects. */
  resolve?: Resolver;
}

export interface HttpResponse {
  statusCode: number;
  headers: Record<string, string | string[] | undefined>;
  body: AsyncIterable<Uint8Array>;
}

export interface HttpClient {
  request(request: HttpRequest): Promise<HttpResponse>;
}

/** True for a host name that means this machine. */
export const isLoopback = (host: string): boolean =>
  /^(127(\.\d+){3}|0\.0\.0\.0|\[::(1|ffff:7f\w\w:\w+|ffff:0:0)?\]|(.+\.)?localhost\.?)$/.test(host);

/** The URL of a page, or why the text is not one. */
export function webUrl(text: string): URL | string {
  const url = attempt(() => new URL(text));
  if (!url || !/^https?:$/.test(url.protocol)) return "The URL must be whole, and start with http:// or https://.";
  return url.username || url.password ? "The URL holds a user name or a password, which is never sent." : url;
}

/** The start of a response's body, as text. The rest is dropped. */
export async function readBody({ body }: HttpResponse, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= maxBytes) break;
  }
  return Buffer.concat(chunks).toString();
}
