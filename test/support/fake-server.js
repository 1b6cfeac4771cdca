// A strict model server on loopback that speaks all three protocols and answers from a script.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { readRequest, sse, writers } from "./wire.js";

const PATHS = { "/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic" };

/** A scripted reply that makes one call. */
export const call = (name, args = {}, more = {}) => ({ calls: [{ name, args }], ...more });

/**
 * `script` is a list of replies, or a function from a request to one. A reply is text, or an object with any of:
 * text or pieces, calls, reasoning, phase, stop, delay, pieceDelay; or status, body and headers; or raw(response).
 * With `isLenient`, requests are not checked, for timing and for other programs.
 * With `window`, a request of more tokens (four bytes each) is refused, with numbers unless `overflow` words it.
 */
export async function startFakeServer(settings = {}) {
  const fake = { script: [], requests: [], refused: [], models: [{ id: "m" }], keeps: true, ...settings };
  let callIds = 0;

  async function answer(request, response) {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const raw = Buffer.concat(chunks);
    const json = (status, body, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    const protocol = PATHS[request.url];
    const other =
      fake.routes?.[request.url] ?? (request.url.startsWith("/v1/models") && (() => ({ data: fake.models })));
    if (!protocol) return other ? json(200, other(raw.toString(), request)) : json(404, { error: "no such path" });

    const seen = { protocol, headers: request.headers, bytes: raw.length, tokens: Math.ceil(raw.length / 4) };
    try {
      seen.body = JSON.parse(raw);
      Object.assign(seen, fake.isLenient ? { messages: [] } : readRequest(protocol, seen.body));
    } catch (error) {
      fake.refused.push(error.message);
      return json(400, { error: { message: error.message } });
    }
    seen.last = seen.messages.at(-1);
    seen.results = seen.messages.filter(({ role }) => role === "tool").map(({ text }) => text);
    seen.text = seen.messages.map(({ text }) => text).join("\n");
    if (fake.keeps) fake.requests.push(seen);
    fake.onRequest?.(seen);
    if (seen.tokens > fake.window) {
      return json(400, {
        error: { message: fake.overflow ?? `prompt is too long: ${seen.tokens} tokens > ${fake.window} maximum` },
      });
    }

    const scripted = typeof fake.script === "function" ? fake.script : (fake.script.shift() ?? "ok");
    const given = typeof scripted === "function" ? await scripted(seen) : scripted;
    const reply = typeof given === "string" ? { text: given } : given;
    if (reply.delay) await sleep(reply.delay, null, { ref: false });
    if (reply.raw) return reply.raw(response);
    if (reply.status) return json(reply.status, reply.body, reply.headers);
    const calls = (reply.calls ?? []).map(({ id, name, args }) => ({
      id: id ?? `call_${++callIds}`,
      name,
      arguments: typeof args === "string" ? args : JSON.stringify(args ?? {}),
    }));
    const pieces = reply.pieces ?? reply.text?.match(/[\s\S]{1,40}/gu) ?? [];
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of writers[protocol]({ input: seen.tokens, output: 5, cached: 0, ...reply, pieces, calls })) {
      if (response.destroyed) return;
      response.write(sse(event));
      if (reply.pieceDelay) await sleep(reply.pieceDelay);
    }
    response.end();
  }

  const server = createServer((request, response) => answer(request, response).catch(() => response.destroy()));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  fake.origin = `http://127.0.0.1:${server.address().port}`;
  fake.url = `${fake.origin}/v1`;
  fake.close = () => server.close().closeAllConnections();
  return fake;
}
