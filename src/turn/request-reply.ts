/** One request to the model: checked against the limits, passed by the hooks, and counted. */

import { beforeModel, tellHooks } from "../calls/hooks.ts";
import { priced } from "../config/cost.ts";
import { DEMO } from "../config/endpoint.ts";
import { bytesOfEntry, sumOf } from "../context/size.ts";
import { ofKind } from "../core/entries.ts";
import type { Delta, ModelRequest, Reply } from "../core/model.ts";
import { textRedactor } from "../core/secrets.ts";
import type { Usage } from "../core/usage.ts";
import { complete } from "../providers/client.ts";
import { refusalsOf } from "../store/refusals.ts";
import type { TurnParts } from "./parts.ts";
import { hookScope } from "./scopes.ts";
import { withReasoningApart } from "./unparsed.ts";

const BYTES_PER_TOKEN = 4;
/** The turns that have warned of a refused thinking level. */
const toldOfThinking = new WeakSet<TurnParts["setup"]>();

export interface DeltaListener {
  onDelta(delta: Delta): void;
  /** The deltas so far are void. */
  onDiscard(): void;
}

/** The reply and what it cost. Where the server counts nothing, the cost is an estimate, so that limits still hold. */
export async function requestReply(
  { setup, toolkit, budget }: Pick<TurnParts, "setup" | "toolkit" | "budget">,
  request: ModelRequest,
  listener?: DeltaListener,
  isTrial = false,
): Promise<{ reply: Reply; usage: Usage }> {
  setup.signal.throwIfAborted();
  budget.checkTokens();
  const hooks = hookScope(setup, toolkit);
  const stream = maskingSecrets(listener, setup.secrets);
  const raw = await complete(await beforeModel(hooks, request), setup.endpoint, {
    connections: await setup.runtime.connections(),
    signal: setup.signal,
    isTrial,
    refusals: refusalsOf(setup.runtime.paths, setup.endpoint),
    onNoThinking(cause) {
      if (!toldOfThinking.has(setup))
        setup.notify("warning", `${setup.model} does not take this thinking level (${cause}). Going on without.`);
      toldOfThinking.add(setup);
    },
    onSpent: (counts) => budget.spend(priced(counts, setup.endpoint)),
    onDelta: stream.onDelta,
    onRetry(notice) {
      stream.flush();
      listener?.onDiscard();
      setup.notify("retry", notice);
    },
  });
  stream.flush();
  const reply = restreamed(raw, listener);
  // Some gateways send zeros where they count nothing. Only the demo really uses no tokens.
  if (!reply.usage?.input && !reply.usage?.output && setup.endpoint.provider !== DEMO) reply.usage = undefined;
  const usage = reply.usage ? priced(reply.usage, setup.endpoint) : estimate(request, reply);
  budget.spend(usage);
  await tellHooks(hooks, "afterModel", reply);
  return { reply, usage };
}

/** If reasoning was streamed as plain text, this discards the stream and sends it again with the reasoning apart. */
function restreamed(raw: Reply, stream?: DeltaListener): Reply {
  const reply = withReasoningApart(raw);
  if (!reply) return raw;
  stream?.onDiscard();
  for (const { text } of ofKind(reply.parts, "reasoning")) if (text) stream?.onDelta({ type: "reasoning_delta", text });
  for (const { text } of ofKind(reply.parts, "assistant")) stream?.onDelta({ type: "text_delta", text });
  return reply;
}

/** A model streams a key as many small pieces, which masking each event alone would miss. */
function maskingSecrets(
  listener: DeltaListener | undefined,
  secrets: string[],
): { onDelta(delta: Delta): void; flush(): void } {
  const redactor = textRedactor(secrets);
  let last: Delta | undefined;
  const pass = (text: string): void => {
    if (last && text) listener?.onDelta({ ...last, text });
  };
  return {
    onDelta(delta) {
      if (delta.type !== last?.type) pass(redactor.end());
      last = delta;
      pass(redactor.next(delta.text));
    },
    flush: () => pass(redactor.end()),
  };
}

const estimate = (request: ModelRequest, reply: Reply): Usage => ({
  input: Math.ceil(JSON.stringify(request, (key, value) => (key === "base64" ? "" : value)).length / BYTES_PER_TOKEN),
  cached: 0,
  output: Math.ceil(sumOf(reply.parts, bytesOfEntry) / BYTES_PER_TOKEN),
});
