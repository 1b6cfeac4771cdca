// The three protocols from the server's side: what a strict server refuses, and how it streams a reply.
// Written apart from src/providers on purpose, so that the two check each other.

function must(condition, complaint) {
  if (!condition) throw new Error(complaint);
}

const textIn = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
const imagesIn = (content) => (Array.isArray(content) ? content.filter((part) => /image/.test(part.type)).length : 0);
const PIPED = /\n\n\[Your final message in this turn is piped.*\]/g;
const GIT = /^\[git: (.*)\]\n\n/gm;

/** The notes that go with a message are taken out of its text, so that a test can speak of the words alone. */
function input(role, content, id) {
  const whole = textIn(content);
  const notes = { isPiped: whole.search(PIPED) >= 0 || undefined, git: [...whole.matchAll(GIT)].at(-1)?.[1] };
  return { role, text: whole.replace(PIPED, "").replace(GIT, ""), images: imagesIn(content), id, ...notes };
}

const readers = {
  chat: (body) => ({
    system: textIn(body.messages[0].content),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    messages: body.messages.slice(1).map((message) => ({
      ...input(message.role, message.content, message.tool_call_id),
      calls: message.tool_calls?.map((call) => ({ id: call.id, ...call.function })),
      reasoning: message.reasoning_content,
    })),
  }),
  responses(body) {
    const messages = [];
    const reply = () =>
      messages.at(-1)?.role === "assistant"
        ? messages.at(-1)
        : messages[messages.push({ role: "assistant", text: "" }) - 1];
    for (const [index, item] of body.input.entries()) {
      if (item.type === "function_call_output") messages.push(input("tool", item.output, item.call_id));
      else if (item.role === "user" || item.role === "developer") messages.push(input("user", item.content));
      else if (item.type === "function_call") reply().calls = [...(reply().calls ?? []), { ...item, id: item.call_id }];
      else if (item.type === "reasoning") {
        must(
          /^(function_call|message|reasoning)$/.test(body.input[index + 1]?.type),
          "reasoning without its following item",
        );
        reply().reasoning = item.encrypted_content;
      } else {
        must(!reply().calls && textIn(item.content).trim(), "text after a call, or empty text");
        reply().text += textIn(item.content);
      }
    }
    return { system: body.instructions, tools: (body.tools ?? []).map((tool) => tool.name), messages };
  },
  anthropic(body) {
    must(body.max_tokens > 0, "max_tokens is required");
    const messages = body.messages.flatMap(({ role, content }) => {
      const of = (type) => content.filter((block) => block.type === type);
      const order = content.map((block) => block.type).join(" ");
      must(content.length && of("text").every((block) => block.text.trim()), "empty content");
      must(!/tool_use.* text|(text|image).* tool_result/.test(order), `blocks out of order: ${order}`);
      const results = of("tool_result").map((block) => input("tool", block.content, block.tool_use_id));
      if (results.length === content.length) return results;
      const calls = of("tool_use").map(({ id, name, input }) => ({ id, name, arguments: JSON.stringify(input) }));
      return [
        ...results,
        { ...input(role, content), calls: calls.length ? calls : undefined, reasoning: of("thinking")[0]?.signature },
      ];
    });
    return { system: textIn(body.system), tools: (body.tools ?? []).map((tool) => tool.name), messages };
  },
};

function checkStrings(value) {
  if (typeof value === "string") must(value.isWellFormed() && !value.includes("\0"), "a lone surrogate or a NUL");
  else if (value && typeof value === "object") Object.values(value).forEach(checkStrings);
}

/** The request in a common form. Throws where a real server would answer 400. */
export function readRequest(protocol, body) {
  checkStrings(body);
  const request = readers[protocol](body);
  const seen = new Set();
  let open = [];
  must(request.messages[0]?.role === "user", "the first message is not the user's");
  for (const { role, text, id, calls = [] } of request.messages) {
    must(text.trim() || calls.length, `an empty ${role} message`);
    if (role === "tool") must(open.shift() === id, `result ${id} has no call`);
    else must(!open.length, `call ${open[0]} has no result`);
    if (role !== "tool") open = calls.map((call) => call.id);
    for (const call of calls) {
      const isKimis = protocol === "chat" && /^functions\.[\w-]+:\d+$/.test(call.id);
      must((isKimis || /^[\w-]{1,64}$/.test(call.id)) && !seen.has(call.id), `the id ${call.id} is bad or repeated`);
      must(/^[\w-]{1,64}$/.test(call.name), "a bad tool name");
      const args = JSON.parse(call.arguments);
      must(args && typeof args === "object" && !Array.isArray(args), "arguments are not an object");
      checkStrings(args);
      seen.add(call.id);
    }
  }
  must(!open.length && request.messages.at(-1).role !== "assistant", "the request ends with the assistant");
  return request;
}

/**
 * Each gives the events of a reply: { pieces, reasoning, calls: [{ id, name,
 * arguments }], stop, input, output, cached }.
 */
export const writers = {
  *chat({ pieces, reasoning, calls, stop, input, output, cached }) {
    const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
    if (reasoning) yield chunk({ reasoning_content: reasoning });
    for (const content of pieces) yield chunk({ content });
    for (const [index, { id, name, arguments: text }] of calls.entries()) {
      yield chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: text.slice(0, 3) } }] });
      yield chunk({ tool_calls: [{ index, function: { arguments: text.slice(3) } }] });
    }
    yield chunk({}, { length: "length", refused: "content_filter" }[stop] ?? (calls.length ? "tool_calls" : "stop"));
    yield {
      choices: [],
      usage: { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: { cached_tokens: cached } },
    };
    yield "[DONE]";
  },
  *responses({ pieces, reasoning, calls, stop, input, output, cached, phase }) {
    const items = [];
    const done = (item) => ({ type: "response.output_item.done", output_index: items.push(item) - 1, item });
    yield { type: "response.created", response: { id: "resp_1" } };
    if (reasoning) {
      yield { type: "response.reasoning_summary_text.delta", delta: reasoning };
      yield done({
        type: "reasoning",
        id: "rs_1",
        summary: [{ type: "summary_text", text: reasoning }],
        encrypted_content: reasoning,
      });
    }
    if (pieces.length) {
      const message = { type: "message", id: "msg_1", role: "assistant", phase };
      yield { type: "response.output_item.added", output_index: items.length, item: { ...message, content: [] } };
      for (const delta of pieces) yield { type: "response.output_text.delta", delta };
      yield done({ ...message, content: [{ type: "output_text", text: pieces.join("") }] });
    }
    for (const { id, ...call } of calls) yield done({ type: "function_call", call_id: id, ...call });
    const reason = { length: "max_output_tokens", refused: "content_filter" }[stop];
    const usage = {
      input_tokens: input,
      output_tokens: output,
      total_tokens: input + output,
      input_tokens_details: { cached_tokens: cached },
    };
    const status = reason ? "incomplete" : "completed";
    yield {
      type: `response.${status}`,
      response: { id: "resp_1", status, output: items, usage, incomplete_details: reason && { reason } },
    };
  },
  *anthropic({ pieces, reasoning, calls, stop, input, output, cached }) {
    let index = 0;
    function* block(content_block, deltas) {
      yield { type: "content_block_start", index, content_block };
      for (const delta of deltas) yield { type: "content_block_delta", index, delta };
      yield { type: "content_block_stop", index: index++ };
    }
    yield {
      type: "message_start",
      message: { usage: { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 } },
    };
    if (reasoning) {
      yield* block({ type: "thinking", thinking: "" }, [
        { type: "thinking_delta", thinking: reasoning },
        { type: "signature_delta", signature: reasoning },
      ]);
    }
    if (pieces.length)
      yield* block(
        { type: "text", text: "" },
        pieces.map((text) => ({ type: "text_delta", text })),
      );
    for (const { id, name, arguments: partial_json } of calls) {
      yield* block({ type: "tool_use", id, name, input: {} }, [{ type: "input_json_delta", partial_json }]);
    }
    const stop_reason = { length: "max_tokens", refused: "refusal" }[stop] ?? (calls.length ? "tool_use" : "end_turn");
    yield { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } };
    yield { type: "message_stop" };
  },
};

/** One event as server-sent text. */
export const sse = (event) =>
  `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;

export const PROTOCOLS = Object.keys(writers);
