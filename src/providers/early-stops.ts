/** Asks again for a reply that the server, and not the model, ended early. */
import type { Endpoint } from "../config/endpoint.ts";
import { grouped } from "../core/format.ts";
import { isObject } from "../core/json.ts";
import type { Delta, ModelRequest, Reply } from "../core/model.ts";
import { type Diagnosis, diagnosisOf } from "../core/provider-error.ts";
import type { Exchange } from "./exchange.ts";
import { explain } from "./explain.ts";
import { type DecodedReply, textOf } from "./protocol.ts";

type Send = (request: ModelRequest, endpoint: Endpoint, exchange: Exchange) => Promise<DecodedReply>;

const MOST_PAUSES = 8;
const LOWEST_DEFAULT_LIMIT = 2048;
const HIGHEST_LIMIT = 32_768;

/** The reply, continued after each pause and asked for again after a stop at the server's own low limit. */
export function pastEarlyStops(
  send: Send,
  request: ModelRequest,
  endpoint: Endpoint,
  exchange: Exchange,
): Promise<Reply> {
  const ownLimit = endpoint.maxOutputTokens ?? endpoint.body.max_tokens ?? endpoint.body.max_completion_tokens;
  if (ownLimit || !endpoint.quirks.hasLowDefaultLimit) return pastPauses(send, request, endpoint, exchange);
  const sendWith = (maxOutputTokens?: number): Promise<Reply> =>
    pastPauses(send, request, { ...endpoint, maxOutputTokens }, { ...exchange, handles: mayBeCutOffCall });
  return pastLowLimit(sendWith, endpoint.provider, exchange);
}

/** Groq parses calls itself, so a call that its limit cut off comes as this error and not as a short reply. */
const mayBeCutOffCall = ({ detail }: Diagnosis): boolean => /failed to parse tool call arguments/i.test(detail);

async function pastLowLimit(
  sendWith: (limit?: number) => Promise<Reply>,
  provider: string,
  exchange: Exchange,
): Promise<Reply> {
  let cutOff: Reply | undefined;
  let limit: number | undefined;
  for (;;) {
    try {
      const reply = await sendWith(limit);
      if (cutOff?.usage) exchange.onSpent?.(cutOff.usage);
      if (reply.stop !== "length" || (limit ?? reply.usage?.output ?? 0) >= HIGHEST_LIMIT) return reply;
      cutOff = reply;
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      if (!diagnosis) throw error;
      if (!mayBeCutOffCall(diagnosis) || limit === HIGHEST_LIMIT) {
        if (!cutOff) throw error;
        exchange.onRetry(`${provider}: keeping the reply that was cut off (${diagnosis.detail})`);
        showAgain(cutOff, exchange);
        return cutOff;
      }
    }
    // The first step is small, so that it fits the rate limit of a free tier.
    const raised = limit ? 4 * limit : 2 * Math.max(cutOff?.usage?.output ?? 0, LOWEST_DEFAULT_LIMIT);
    limit = Math.min(raised, HIGHEST_LIMIT);
    exchange.onRetry(`${provider}: the reply was cut off; asking again for up to ${grouped(limit)} tokens`);
  }
}

async function pastPauses(send: Send, request: ModelRequest, endpoint: Endpoint, exchange: Exchange): Promise<Reply> {
  let reply = await send(request, endpoint, exchange);
  let target = endpoint;
  for (let pauses = 0; reply.paused; pauses++) {
    const { paused, container, usage } = reply;
    if (usage) exchange.onSpent?.(usage);
    if (pauses === MOST_PAUSES) throw explain({ errorClass: "retry", detail: "the reply keeps pausing" }, endpoint);
    if (container) target = inContainer(endpoint, container);
    reply = await continued(reply, (next) => send({ ...request, paused }, target, next), exchange);
  }
  return reply;
}

/** The config's `body` may describe the container too, and then the id joins that description. */
function inContainer(endpoint: Endpoint, id: string): Endpoint {
  const { container } = endpoint.body;
  return { ...endpoint, body: { ...endpoint.body, container: isObject(container) ? { ...container, id } : id } };
}

function showAgain({ parts }: Reply, { onDelta }: Exchange): void {
  const text = textOf(parts, "assistant");
  if (text) onDelta({ type: "text_delta", text });
}

/** A paused reply joined with its next piece. */
async function continued(
  start: Reply,
  send: (exchange: Exchange) => Promise<DecodedReply>,
  exchange: Exchange,
): Promise<DecodedReply> {
  const firstGap = textOf(start.parts, "assistant") ? "\n\n" : "";
  let gap = firstGap;
  const rest = await send({
    ...exchange,
    onDelta(delta: Delta) {
      exchange.onDelta(delta.type === "text_delta" ? { ...delta, text: gap + delta.text } : delta);
      if (delta.type === "text_delta") gap = "";
    },
    onRetry(notice) {
      exchange.onRetry(notice);
      showAgain(start, exchange);
      gap = firstGap;
    },
  });
  const paused = rest.paused && [...(start.paused ?? []), ...rest.paused];
  return { ...rest, parts: [...start.parts, ...rest.parts], paused };
}
