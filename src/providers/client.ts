/** Sends one request to a model, and tries again where waiting can help. */

import { DEMO, type Endpoint } from "../config/endpoint.ts";
import type { ProtocolName } from "../config/schema.ts";
import { sleep } from "../core/abort.ts";
import { formatDuration } from "../core/format.ts";
import type { HttpResponse } from "../core/http.ts";
import { readBody } from "../core/http.ts";
import { asObject, isObject, type JsonObject, parseJson, sendableJson } from "../core/json.ts";
import type { Delta, ModelRequest, Reply } from "../core/model.ts";
import { type Diagnosis, diagnosisOf, ProviderError } from "../core/provider-error.ts";
import { redact } from "../core/secrets.ts";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import type { Connections } from "./connections.ts";
import { diagnose, diagnoseNetwork, explain } from "./diagnose.ts";
import { type Protocol, StreamError } from "./protocol.ts";
import { responses } from "./responses.ts";
import { BrokenStream, readReply } from "./stream.ts";

export const WIRE_PROTOCOLS: Record<ProtocolName, Protocol> = { chat, responses, anthropic };

const RETRIES = 3;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
const ERROR_BODY_BYTES = 64 * 1024;

export interface Exchange {
  connections: Connections;
  signal: AbortSignal;
  onDelta(delta: Delta): void;
  /** The deltas so far are void, and another try follows. */
  onRetry(notice: string): void;
  /** The request tests what the server will take, so a failure is its answer. */
  isTrial?: boolean;
}

/** The address of a path at an endpoint. A query in the base URL stays at the end. */
export const urlOf = ({ baseUrl }: Endpoint, path: string): string => baseUrl.replace(/\/*(?=\?|$)/, () => path);

/** The headers that identify us to an endpoint. */
function headersOf({ apiKey, protocol, quirks, headers }: Endpoint): Record<string, string> {
  const all: Record<string, string> = protocol === "anthropic" ? { "anthropic-version": "2023-06-01" } : {};
  const keyHeader = quirks.keyHeader ?? (protocol === "anthropic" ? "x-api-key" : "authorization");
  if (apiKey) all[keyHeader] = keyHeader === "authorization" ? `Bearer ${apiKey}` : apiKey;
  for (const [name, value] of Object.entries(headers)) all[name.toLowerCase()] = value;
  return all;
}

/** A request exactly as it is sent. */
export function wireRequest(request: ModelRequest, endpoint: Endpoint): { url: string; body: string } {
  const protocol = WIRE_PROTOCOLS[endpoint.protocol];
  const body: JsonObject = protocol.body(request, endpoint);
  for (const [name, value] of Object.entries(endpoint.body)) {
    body[name] = isObject(value) ? { ...asObject(body[name]), ...value } : (value ?? undefined);
  }
  return { url: urlOf(endpoint, protocol.path), body: sendableJson(JSON.stringify(body)) };
}

/** The model's whole reply. Throws a ProviderError, or the signal's reason. */
export async function complete(request: ModelRequest, endpoint: Endpoint, exchange: Exchange): Promise<Reply> {
  if (endpoint.provider === DEMO) return (await import("./demo.ts")).demoReply(request, exchange.onDelta);
  const wire = wireRequest(request, endpoint);
  for (let retry = 0; ; retry++) {
    try {
      return await sendOnce(wire, endpoint, exchange);
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      if (!diagnosis?.retryable || retry === RETRIES || (exchange.isTrial && diagnosis.status === 500)) throw error;
      const waitMs = diagnosis.waitMs ?? FIRST_WAIT_MS * 2 ** retry * (0.75 + Math.random() / 4);
      if (waitMs > LONGEST_WAIT_MS) {
        const wait = `${formatDuration(waitMs)} (${Math.round(waitMs / 1000)} s)`;
        throw explain({ ...diagnosis, detail: `it asks for a wait of ${wait}: ${diagnosis.detail}` }, endpoint);
      }
      const cause = diagnosis.detail.split(". ")[0];
      exchange.onRetry(`${endpoint.provider}: ${cause}; retry ${retry + 1} of ${RETRIES} in ${formatDuration(waitMs)}`);
      await sleep(waitMs, exchange.signal);
    }
  }
}

async function sendOnce(wire: { url: string; body: string }, endpoint: Endpoint, exchange: Exchange): Promise<Reply> {
  const decoder = WIRE_PROTOCOLS[endpoint.protocol].decoder(exchange.onDelta);
  const reply = await callEndpoint(endpoint, { ...wire, ...exchange }, (response) =>
    readReply(response.body, decoder, endpoint.secrets),
  );
  // Local servers call a Responses reply complete even where they cut it off.
  const limit = Number(endpoint.body.max_output_tokens ?? endpoint.maxOutputTokens);
  const isCut = endpoint.protocol === "responses" && reply.stop === "done" && (reply.usage?.output ?? 0) >= limit;
  return isCut ? { ...reply, stop: "length" } : reply;
}

/** Makes one request and reads a successful response. Every failure becomes a ProviderError. */
export async function callEndpoint<T>(...[endpoint, call, read]: Parameters<typeof callOnce<T>>): Promise<T> {
  if (!endpoint.keyCommand) return callOnce(endpoint, call, read);
  const { withCommandKey } = await import("./key-command.ts");
  return withCommandKey(endpoint, call.signal, (apiKey) => callOnce({ ...endpoint, apiKey }, call, read));
}

async function callOnce<T>(
  endpoint: Endpoint,
  call: { url: string; body?: string; connections: Connections; signal?: AbortSignal },
  read: (response: HttpResponse) => Promise<T>,
): Promise<T> {
  const { url, body, connections, signal } = call;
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
