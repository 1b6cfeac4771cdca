/** Asks again for a reply that the server, and not the model, ended early. */
import type { Endpoint } from "../config/endpoint.ts";
import { ofKind } from "../core/entries.ts";
import { grouped } from "../core/format.ts";
import type { Delta, ModelRequest, Reply } from "../core/model.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import type { Exchange } from "./exchange.ts";
import { explain } from "./explain.ts";

type Send = (request: ModelRequest, endpoint: Endpoint, exchange: Exchange) => Promise<Reply>;

const MOST_PAUSES = 8;
const LOWEST_DEFAULT_LIMIT = 2048;
const HIGHEST_LIMIT = 32_768;

/** The reply, continued after each pause and asked for again after a stop at the server's own low limit. */
export async function pastEarlyStops(
  send: Send,
  request: ModelRequest,
  endpoint: Endpoint,
  exchange: Exchange,
): Promise<Reply> {
  let reply = await send(request, endpoint, exchange);
  for (let pauses = 0; reply.paused; pauses++) {
    if (reply.usage) exchange.onSpent?.(reply.usage);
    if (pauses === MOST_PAUSES) throw explain({ errorClass: "retry", detail: "the reply keeps pausing" }, endpoint);
    reply = await continued(reply, (going) => send({ ...request, paused: reply.paused }, endpoint, going), exchange);
  }
  const isLimited = endpoint.maxOutputTokens ?? endpoint.body.max_tokens ?? endpoint.body.max_completion_tokens;
  if (isLimited || !endpoint.quirks.hasLowDefaultLimit) return reply;
  let limit = Math.max(reply.usage?.output ?? 0, LOWEST_DEFAULT_LIMIT);
  // The first step is small, so that it fits the rate limit of a free tier.
  for (let factor = 2; reply.stop === "length" && limit < HIGHEST_LIMIT; factor = 4) {
    limit = Math.min(limit * factor, HIGHEST_LIMIT);
    exchange.onRetry(`${endpoint.provider}: the reply was cut off; asking again for up to ${grouped(limit)} tokens`);
    const longer = await send(request, { ...endpoint, maxOutputTokens: limit }, exchange).catch((error) => {
      const diagnosis = diagnosisOf(error);
      if (!diagnosis) throw error;
      exchange.onRetry(`${endpoint.provider}: keeping the reply that was cut off (${diagnosis.detail})`);
      showAgain(reply, exchange);
    });
    if (!longer) break;
    if (reply.usage) exchange.onSpent?.(reply.usage);
    reply = longer;
  }
  return reply;
}

function showAgain({ parts }: Reply, { onDelta }: Exchange): void {
  const text = ofKind(parts, "assistant")
    .map((part) => part.text)
    .join("\n\n");
  if (text) onDelta({ type: "text_delta", text });
}

/** A paused reply joined with its next piece. */
async function continued(
  start: Reply,
  send: (exchange: Exchange) => Promise<Reply>,
  exchange: Exchange,
): Promise<Reply> {
  const firstGap = ofKind(start.parts, "assistant").length ? "\n\n" : "";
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
