/** Sends one request to a model, and tries again where waiting can help. */

import { DEMO, type Endpoint } from "../config/endpoint.ts";
import { sleep } from "../core/abort.ts";
import { formatDuration } from "../core/format.ts";
import type { ModelRequest, Reply } from "../core/model.ts";
import { type Diagnosis, diagnosisOf } from "../core/provider-error.ts";
import { callEndpoint } from "./call-endpoint.ts";
import { askedFor, nameOf } from "./concessions.ts";
import { pastEarlyStops } from "./early-stops.ts";
import type { Exchange } from "./exchange.ts";
import { explain } from "./explain.ts";
import type { Concession, DecodedReply } from "./protocol.ts";
import { readReply } from "./stream.ts";
import { concededBefore, WIRE_PROTOCOLS, type Wire, wireWith } from "./wire-request.ts";

const RETRIES = 3;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
const LOST_CALL: Diagnosis = {
  errorClass: "retry",
  retryable: true,
  detail:
    "it said that the model called a tool, but sent no call. If this keeps happening, check the server's tool parser",
};

/** The model's whole reply. Throws a ProviderError, or the signal's reason. */
export async function complete(request: ModelRequest, endpoint: Endpoint, exchange: Exchange): Promise<Reply> {
  if (endpoint.provider === DEMO) return (await import("./demo.ts")).demoReply(request, exchange.onDelta);
  return pastEarlyStops(sendConceding, request, endpoint, exchange);
}

/** Makes a concession each time the server objects to a part of the request, and remembers the ones that worked. */
async function sendConceding(request: ModelRequest, endpoint: Endpoint, exchange: Exchange): Promise<DecodedReply> {
  const known = concededBefore(request, endpoint, exchange.refusals);
  const tried = new Set(known);
  /** Each new concession, with the complaint that led to it. */
  const causes = new Map<Concession, string>();
  const wireFor = (...more: Concession[]): Wire => wireWith([...known, ...causes.keys(), ...more], request, endpoint);
  const nextConcession = (diagnosis: Diagnosis): Concession | undefined =>
    askedFor(WIRE_PROTOCOLS[endpoint.protocol], diagnosis).find(
      (each) => !tried.has(each) && wireFor(each).body !== wireFor().body,
    );
  const handles = (diagnosis: Diagnosis): boolean =>
    Boolean(nextConcession(diagnosis) ?? exchange.handles?.(diagnosis));
  for (;;) {
    try {
      const wire = wireFor();
      const reply = await retrying(() => sendOnce(wire, request, endpoint, exchange), endpoint, {
        ...exchange,
        handles,
      });
      for (const each of causes.keys()) exchange.refusals?.add(nameOf(each, request));
      if (known.includes("thinking") || causes.has("thinking"))
        exchange.onNoThinking?.(causes.get("thinking") ?? "it refused it earlier");
      return reply;
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      const next = diagnosis && nextConcession(diagnosis);
      if (!next) throw error;
      // If a concession brought the same complaint again, it was not the one that the server wanted.
      for (const [each, cause] of causes) if (cause === diagnosis.detail) causes.delete(each);
      tried.add(next);
      causes.set(next, diagnosis.detail);
    }
  }
}

async function retrying<T>(send: () => Promise<T>, endpoint: Endpoint, exchange: Exchange): Promise<T> {
  for (let retry = 0; ; retry++) {
    try {
      return await send();
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      if (!diagnosis?.retryable || retry === RETRIES) throw error;
      if ((exchange.isTrial && diagnosis.status === 500) || exchange.handles?.(diagnosis)) throw error;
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

async function sendOnce(
  wire: Wire,
  request: ModelRequest,
  endpoint: Endpoint,
  exchange: Exchange,
): Promise<DecodedReply> {
  const { lacksCalls, ...reply } = await callEndpoint(endpoint, { ...wire, ...exchange }, ({ body }) =>
    readReply(body, WIRE_PROTOCOLS[endpoint.protocol].decoder(exchange.onDelta), endpoint.secrets),
  );
  // Local servers call a Responses reply complete even where they cut it off.
  const limit = Number(endpoint.body.max_output_tokens ?? endpoint.maxOutputTokens);
  if (endpoint.protocol === "responses" && reply.stop === "done" && (reply.usage?.output ?? 0) >= limit)
    return { ...reply, stop: "length" };
  // Where no call could have been run, the text is all that was asked for.
  if (!lacksCalls || request.textOnly || !request.tools.length) return reply;
  if (reply.usage) exchange.onSpent?.(reply.usage);
  throw explain(LOST_CALL, endpoint);
}
