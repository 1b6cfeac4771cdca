/** One HTTP request to a provider, with its key. */
import type { Endpoint } from "../config/endpoint.ts";
import { type HttpResponse, readBody } from "../core/http.ts";
import { parseJson } from "../core/json.ts";
import { type Diagnosis, ProviderError } from "../core/provider-error.ts";
import { redact } from "../core/secrets.ts";
import type { Connections } from "./connections.ts";
import { diagnose } from "./diagnose.ts";
import { diagnoseNetwork, explain } from "./explain.ts";
import { StreamError } from "./protocol.ts";
import { BrokenStream } from "./stream.ts";

const ERROR_BODY_BYTES = 64 * 1024;

interface Call {
  url: string;
  body?: string;
  connections: Connections;
  signal?: AbortSignal;
}

type Reader<T> = (response: HttpResponse) => Promise<T>;

/** Makes one request and reads a successful response. Every failure becomes a ProviderError. */
export async function callEndpoint<T>(endpoint: Endpoint, call: Call, read: Reader<T>): Promise<T> {
  if (!endpoint.keyCommand) return callOnce(endpoint, call, read);
  const { withCommandKey } = await import("./key-command.ts");
  return withCommandKey(endpoint, endpoint.keyCommand, call.signal, (apiKey) =>
    callOnce({ ...endpoint, apiKey }, call, read),
  );
}

async function callOnce<T>(endpoint: Endpoint, { url, body, connections, signal }: Call, read: Reader<T>): Promise<T> {
  try {
    const response = await connections.request({
      url,
      body,
      signal,
      headers: headersOf(endpoint),
      timeoutMs: endpoint.timeoutMs,
      isRepeatable: true,
    });
    if (response.statusCode < 300) return await read(response);
    throw explain(await diagnoseResponse(response, endpoint), endpoint);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof ProviderError) throw error;
    if (error instanceof StreamError) throw explain(diagnose(200, redact(error.body, endpoint.secrets)), endpoint);
    if (!(error instanceof BrokenStream)) throw explain(diagnoseNetwork(error), endpoint);
    throw explain({ errorClass: "network", detail: error.message, retryable: error.retryable }, endpoint);
  }
}

async function diagnoseResponse(response: HttpResponse, { secrets }: Endpoint): Promise<Diagnosis> {
  const { statusCode, headers } = response;
  const text = await readBody(response, ERROR_BODY_BYTES);
  if (statusCode < 400)
    return { errorClass: "network", detail: `it redirects to ${headers.location}. Use that address as base_url` };
  return diagnose(statusCode, redact(parseJson(text) ?? (text || `HTTP ${statusCode}`), secrets), headers);
}

/** The headers that identify us to an endpoint. */
function headersOf({ apiKey, protocol, quirks, headers }: Endpoint): Record<string, string> {
  const all: Record<string, string> = protocol === "anthropic" ? { "anthropic-version": "2023-06-01" } : {};
  const keyHeader = quirks.keyHeader ?? (protocol === "anthropic" ? "x-api-key" : "authorization");
  if (apiKey) all[keyHeader] = keyHeader === "authorization" ? `Bearer ${apiKey}` : apiKey;
  for (const [name, value] of Object.entries(headers)) all[name.toLowerCase()] = value;
  return all;
}
