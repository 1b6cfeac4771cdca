/** One request to the model: checked against the limits, passed by the hooks, and counted. */

import { bytesOf } from "../context/size.ts";
import type { Delta, ModelRequest, Reply } from "../core/model.ts";
import { textRedactor } from "../core/secrets.ts";
import type { Usage } from "../core/usage.ts";
import { complete } from "../providers/client.ts";
import { beforeModel, tellHooks } from "./hooks.ts";
import { checkTokens, spend } from "./limits.ts";
import type { Turn } from "./state.ts";

const BYTES_PER_TOKEN = 4;

export interface Listener {
  onDelta(delta: Delta): void;
  /** The deltas so far are void. */
  onDiscard(): void;
}

/** The reply and what it cost. Where the server counts nothing, the cost is an estimate, so that limits still hold. */
export async function send(
  turn: Turn,
  request: ModelRequest,
  listener?: Listener,
): Promise<{ reply: Reply; usage: Usage }> {
  turn.signal.throwIfAborted();
  checkTokens(turn);
  const stream = masked(listener, turn.secrets);
  const reply = await complete(await beforeModel(turn, request), turn.endpoint, {
    connections: await turn.runtime.connections(),
    signal: turn.signal,
    onDelta: stream.onDelta,
    onRetry(notice) {
      stream.flush();
      listener?.onDiscard();
      turn.notify("retry", notice);
    },
  });
  stream.flush();
  const usage = reply.usage ? priced(reply.usage, turn) : estimate(request, reply);
  spend(turn, usage);
  await tellHooks(turn, "afterModel", reply);
  return { reply, usage };
}

/** A model streams a key as many small pieces, which masking each event alone would miss. */
function masked(listener: Listener | undefined, secrets: string[]): { onDelta(delta: Delta): void; flush(): void } {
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

function priced(usage: Usage, { endpoint }: Turn): Usage {
  const price = endpoint.prices[endpoint.model];
  if (!price || usage.cost !== undefined) return usage;
  const perMillion =
    (usage.input - usage.cached) * price.input +
    usage.cached * (price.cached ?? price.input) +
    usage.output * price.output;
  return { ...usage, cost: perMillion / 1e6 };
}

const estimate = (request: ModelRequest, reply: Reply): Usage => ({
  input: Math.ceil(JSON.stringify(request, (key, value) => (key === "base64" ? "" : value)).length / BYTES_PER_TOKEN),
  cached: 0,
  output: Math.ceil(bytesOf(reply.parts) / BYTES_PER_TOKEN),
});
