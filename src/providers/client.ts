/** Sends one request to a model, and tries again where waiting can help. */

import { DEMO, type Endpoint } from "../config/endpoint.ts";
import type { ProtocolName } from "../config/schema.ts";
import { sleep } from "../core/abort.ts";
import { formatDuration } from "../core/format.ts";
import type { HttpResponse } from "../core/http.ts";
import { readBody } from "../core/http.ts";
import { asObject, isObject, type JsonObject, parseJson, sendableJson } from "../core/json.ts";
import type { ModelRequest, Reply } from "../core/model.ts";
import { type Diagnosis, diagnosisOf, ProviderError } from "../core/provider-error.ts";
import { redact } from "../core/secrets.ts";
import type { Refusals } from "../store/refusals.ts";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import { askedFor, nameOf, remembered } from "./concessions.ts";
import type { Connections } from "./connections.ts";
import { diagnose, diagnoseNetwork, explain } from "./diagnose.ts";
import { pastEarlyStops } from "./early-stops.ts";
import type { Exchange } from "./exchange.ts";
import { type Concession, type Protocol, StreamError } from "./protocol.ts";
import { responses } from "./responses.ts";
import { BrokenStream, readReply } from "./stream.ts";

export const WIRE_PROTOCOLS: Record<ProtocolName, Protocol> = { chat, responses, anthropic };

const RETRIES = 3;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
const ERROR_BODY_BYTES = 64 * 1024;

interface Wire {
  url: string;
  body: string;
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
export const wireRequest = (request: ModelRequest, endpoint: Endpoint, refusals?: Refusals): Wire =>
  wireWith(concededBefore(request, endpoint, refusals), request, endpoint);

const concededBefore = (request: ModelRequest, { protocol }: Endpoint, refusals?: Refusals): Concession[] =>
  refusals ? remembered(WIRE_PROTOCOLS[protocol], request, refusals.has) : [];

function wireWith(conceded: Concession[], request: ModelRequest, endpoint: Endpoint): Wire {
  const thinking = conceded.includes("thinking") ? undefined : request.thinking;
  const schema = conceded.includes("schema") ? undefined : request.schema;
  const protocol = WIRE_PROTOCOLS[endpoint.protocol];
  const body: JsonObject = protocol.body({ ...request, thinking, schema }, endpoint, conceded);
  for (const [name, value] of Object.entries(endpoint.body)) {
    body[name] = isObject(value) ? { ...asObject(body[name]), ...value } : (value ?? undefined);
  }
  return { url: urlOf(endpoint, protocol.path), body: sendableJson(JSON.stringify(body)) };
}

/** The model's whole reply. Throws a ProviderError, or the signal's reason. */
export async function complete(request: ModelRequest, endpoint: Endpoint, exchange: Exchange): Promise<Reply> {
  if (endpoint.provider === DEMO) return (await import("./demo.ts")).demoReply(request, exchange.onDelta);
  return pastEarlyStops(sendConceding, request, endpoint, exchange);
}

/** Gives way where the server objects to a part of the request, and remembers what it then accepted. */
async function sendConceding(request: ModelRequest, endpoint: Endpoint, exchange: Exchange): Promise<Reply> {
  const known = concededBefore(request, endpoint, exchange.refusals);
  const tried = new Set(known);
  const causes = new Map<Concession, string>();
  const wireFor = (...more: Concession[]): Wire => wireWith([...known, ...causes.keys(), ...more], request, endpoint);
  const nextConcession = (diagnosis: Diagnosis): Concession | undefined =>
    askedFor(WIRE_PROTOCOLS[endpoint.protocol], diagnosis).find(
      (each) => !tried.has(each) && wireFor(each).body !== wireFor().body,
    );
  for (;;) {
    try {
      const reply = await sendRetrying(wireFor(), endpoint, exchange, (diagnosis) => !nextConcession(diagnosis));
      for (const each of causes.keys()) exchange.refusals?.add(nameOf(each, request));
      if (known.includes("thinking") || causes.has("thinking"))
        exchange.onNoThinking?.(causes.get("thinking") ?? "it refused it earlier");
      return reply;
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      const next = diagnosis && nextConcession(diagnosis);
      if (!next) throw error;
      // The same complaint again shows that the last concession was not what it meant.
      for (const [each, cause] of causes) if (cause === diagnosis.detail) causes.delete(each);
      tried.add(next);
      causes.set(next, diagnosis.detail);
    }
  }
}

async function sendRetrying(
  wire: Wire,
  endpoint: Endpoint,
  exchange: Exchange,
  mayRepeat: (diagnosis: Diagnosis) => boolean,
): Promise<Reply> {
  for (let retry = 0; ; retry++) {
    try {
      return await sendOnce(wire, endpoint, exchange);
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      if (!diagnosis?.retryable || retry === RETRIES || (exchange.isTrial && diagnosis.status === 500)) throw error;
      if (!mayRepeat(diagnosis)) throw error;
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

async function sendOnce(wire: Wire, endpoint: Endpoint, exchange: Exchange): Promise<Reply> {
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
