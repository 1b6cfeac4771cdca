// Lets a real server judge each request of a scripted turn. Its tokenizer, chat template and window decide what is
// accepted, and the client gets its errors and token counts. Only the words of an accepted reply are scripted.

const PATHS = { chat: "chat/completions", responses: "responses", anthropic: "messages" };

/** For each protocol, the count of input tokens in an event, if it has one. */
const inputTokensIn = {
  chat: ({ usage }) => usage?.prompt_tokens,
  responses: ({ response }) => response?.usage?.input_tokens,
  anthropic: ({ message }) => message && message.usage.input_tokens + (message.usage.cache_read_input_tokens ?? 0),
};

/** Gives a script for the fake server, and the lists in which it keeps the real server's counts and refusals. */
export function relayTo(url, replyTo) {
  const accepted = [];
  const refusals = [];
  async function script(request) {
    const { protocol, body } = request;
    const response = await fetch(`${url}/${PATHS[protocol]}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    const events = [...text.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));
    const input = events.map(inputTokensIn[protocol]).findLast(Boolean);
    // An error can also come inside a stream, and then no count comes.
    if (!response.ok || !input) {
      refusals.push(text);
      const headers = { "content-type": response.headers.get("content-type") };
      return { raw: (client) => client.writeHead(response.status, headers).end(text) };
    }
    accepted.push(input);
    return { ...replyTo(request), input };
  }
  return { script, accepted, refusals };
}
