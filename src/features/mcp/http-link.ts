/** A link to a remote server, over Streamable HTTP. */
import { Readable } from "node:stream";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { HttpClient } from "../../core/http.ts";
import type { Link } from "./link.ts";

/** `Response` refuses a body with these statuses. */
const WITHOUT_BODY = [204, 205, 304];

export function httpLink(url: string, headers: Record<string, string>, http: HttpClient): Link {
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    fetch: fetchThrough(http),
    requestInit: { headers: { ...headers } },
  });
  return { transport, lastWords: () => "", drop: () => transport.close().catch(() => {}) };
}

/** `fetch` over our own connections, so that proxy settings apply and no redirect takes a header to another host. */
const fetchThrough =
  (http: HttpClient) =>
  async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    const { statusCode, headers, body } = await http.request({
      url: `${url}`,
      method: init.method,
      headers: Object.fromEntries(new Headers(init.headers)),
      body: init.body ? `${init.body}` : undefined,
      signal: init.signal ?? undefined,
      timeoutMs: 0,
    });
    const stream = WITHOUT_BODY.includes(statusCode)
      ? null
      : Readable.toWeb(Readable.from(body, { objectMode: false }));
    return new Response(stream as ReadableStream | null, {
      status: statusCode,
      headers: Object.entries(headers).map(([name, value]): [string, string] => [name, `${value}`]),
    });
  };
