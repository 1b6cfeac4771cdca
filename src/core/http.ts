/** HTTP, as those see it who do not own the connections. */
export interface HttpRequest {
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
}

export interface HttpResponse {
  statusCode: number;
  headers: Record<string, string | string[] | undefined>;
  body: AsyncIterable<Uint8Array>;
}

export interface HttpClient {
  request(request: HttpRequest): Promise<HttpResponse>;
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
