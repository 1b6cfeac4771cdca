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
import type { Concession } from "./protocol.ts";
import { readReply } from "./stream.ts";
import { concededBefore, WIRE_PROTOCOLS, type Wire, wireWith } from "./wire-request.ts";

const RETRIES = 3;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;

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
