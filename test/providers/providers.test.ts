import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { QUIRKS } from "../../src/config/quirks.ts";
import { diagnose } from "../../src/providers/diagnose.ts";
import { StreamError } from "../../src/providers/protocol.ts";
import { BrokenStream, readReply } from "../../src/providers/stream.ts";
import { WIRE_PROTOCOLS, wireRequest } from "../../src/providers/wire-request.ts";
import { endpointFor } from "../support/endpoint.js";
import { fuzz } from "../support/fuzz.js";
import { plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS, sse, writers } from "../support/wire.js";

const decode = (protocol, chunks) =>
  readReply(
    chunks,
    WIRE_PROTOCOLS[protocol].decoder(() => {}),
  );
const decodeEvents = (protocol, events) => decode(protocol, [Buffer.from(events.map(sse).join(""))]);
const partsOf = (reply, wanted) => reply.parts.filter(({ kind }) => kind === wanted);
const sample = (protocol) => [
  ...writers[protocol]({
    pieces: ["né ", "😀"],
    reasoning: "思考",
    calls: [{ id: "c", name: "f", arguments: '{"a":"ü"}' }],
    input: 9,
    output: 2,
    cached: 4,
  }),
];

async function expectAnySplitToAgree(protocol, bytes, numRuns) {
  const outcome = (chunks) => decode(protocol, chunks).catch((error) => error.body);
  const whole = await outcome([bytes]);
  const property = fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 60, size: "max" }), async (cuts) => {
    const borders = [0, ...cuts.sort((a, b) => a - b), bytes.length];
    expect(await outcome(borders.slice(1).map((end, index) => bytes.subarray(borders[index], end)))).toEqual(whole);
  });
  await fc.assert(property, fuzz(numRuns));
}

test.each(PROTOCOLS)("%s: any split of a stream gives the same reply", async (protocol) => {
  const bytes = Buffer.from([...sample(protocol), "[DONE]"].map(sse).join("").replaceAll("\n", "\r\n").trimEnd());
  expect(await decode(protocol, [bytes])).toMatchObject({
    parts: [{ text: "思考" }, { text: "né 😀" }, { arguments: '{"a":"ü"}' }],
    usage: { input: 9, cached: 4, output: 2 },
  });
  await expectAnySplitToAgree(protocol, bytes, 300);
});

test.each(PROTOCOLS)("%s: mangled events give a well-formed reply or a known error", async (protocol) => {
  const mangle = (value, next) => {
    if (next(fc.nat, 12) === 0) return next(fc.jsonValue);
    if (Array.isArray(value)) return value.map((item) => mangle(item, next));
    return value && typeof value === "object"
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mangle(item, next)]))
      : value;
  };
  const property = fc.asyncProperty(fc.gen(), async (next) => {
    const stream = sample(protocol).map((event) =>
      `data: ${JSON.stringify(mangle(event, next))}\n\n`.replace('"[DONE]"', "[DONE]"),
    );
    const reply = await decode(protocol, [Buffer.from(stream.join(""))]).catch((error) => error);
    if (reply instanceof StreamError || reply instanceof BrokenStream) return;
    for (const part of reply.parts) expect(typeof (part.text ?? part.arguments)).toBe("string");
  });
  await fc.assert(property, fuzz(1000));
});

describe("synthetic Chat Completions quirks", () => {
  const fragment = (index, id, name, args) => ({
    choices: [{ delta: { tool_calls: [{ index, id, function: { name, arguments: args } }] } }],
  });
  test.each([
    ["all at index 0", [fragment(0, "a", "f", "{}"), fragment(0, "b", "f", '{"x":1}')], ["{}", '{"x":1}']],
    ["a new id on each fragment", [fragment(0, "a", "f", '{"x"'), fragment(0, "b", undefined, ":1}")], ['{"x":1}']],
    [
      "one index and id for two calls",
      [fragment(0, "a", "f", "{}"), fragment(0, "a", "f", '{"x":1}')],
      ["{}", '{"x":1}'],
    ],
    ["arguments as an object", [fragment(0, "a", "f", { x: 1 })], ['{"x":1}']],
  ])("%s", async (_, events, expected) => {
    expect((await decodeEvents("chat", [...events, "[DONE]"])).parts.map((part) => part.arguments)).toEqual(expected);
  });

  test("<think> tags are reasoning only at the start", async () => {
    const events = [..."<think>hm</think>\n\nUse <think>."].map((content) => ({ choices: [{ delta: { content } }] }));
    expect((await decodeEvents("chat", [...events, "[DONE]"])).parts.map(({ text }) => text)).toEqual([
      "hm",
      "Use <think>.",
    ]);
  });
});

const adaptive = (effort) => ({ thinking: { type: "adaptive", display: "summarized" }, output_config: { effort } });
test.each([
  ["anthropic", "claude-opus-5-6", "off", adaptive("low")],
  ["anthropic", "claude-sonnet-5-6", "off", { thinking: { type: "between_tools" } }],
  ["anthropic", "claude-sonnet-5-6", "minimal", adaptive("low")],
  ["anthropic", "claude-haiku-5-5", "off", { thinking: { type: "disabled" } }],
  ["anthropic", "claude-opus-4-6", "xhigh", adaptive("high")],
  ["anthropic", "claude-haiku-4-5", "medium", { thinking: { type: "enabled", budget_tokens: 8192 } }],
  ["openai", "gpt-6.2-sol", "off", { reasoning: { effort: "low" } }],
  ["openai", "gpt-6-luna", "off", { reasoning: { effort: "none" } }],
  ["openai", "gpt-5.4", "max", { reasoning: { effort: "xhigh" } }],
  ["deepseek", "deepseek-v4-pro", "low", { thinking: { type: "enabled" }, reasoning_effort: "high" }],
  ["groq", "openai/gpt-oss-120b", "max", { reasoning_effort: "high" }],
  ["mistral", "mistral-medium-latest", "minimal", { reasoning_effort: "high" }],
  ["openrouter", "anthropic/claude-sonnet-5.6", "high", { reasoning: { effort: "high" } }],
  ["llamacpp", "qwen", "off", { chat_template_kwargs: { enable_thinking: false } }],
])("thinking on %s/%s at %s", (provider, model, thinking, expected) => {
  const endpoint = endpointFor({
    quirks: QUIRKS[provider] ?? {},
    model,
    protocol: { anthropic: "anthropic", openai: "responses" }[provider] ?? "chat",
  });
  const body = (level) =>
    JSON.parse(wireRequest({ system: "s", messages: [], tools: [], thinking: level }, endpoint).body);
  expect(body(thinking)).toMatchObject(expected);
  expect(Object.keys(body(undefined)).filter((key) => key in expected)).toEqual([]);
});

test("Anthropic requests mark the system prompt and the ends of this request and the last for the cache", async () => {
  const box = await sandbox({ protocol: "anthropic", log: plainTurns(3) });
  await box.ask("hi");
  const { system, messages } = box.requests[0].body;
  expect(
    [...system, ...messages.flatMap(({ content }) => content)]
      .map((block) => Number("cache_control" in block))
      .join(""),
  ).toBe("10000101");
});

test.each([
  [400, "Input is too long for requested model.", "too_large"],
  [400, "This request has 9,000 tokens, more than the max of 8,192", "too_large"],
  [500, "context size has been exceeded", "too_large"],
  [413, "<html>Request Entity Too Large</html>", "too_large"],
  [504, "context deadline exceeded", "retry"],
  [504, "The request took too long to complete", "retry"],
  [403, "Your input was flagged by moderation", "bad_request"],
  [400, "temperature must be at most 2", "bad_request"],
])("synthetic wording: %i %s", (status, message, errorClass) => {
  expect(diagnose(status, { error: { message } }).errorClass).toBe(errorClass);
});

// The recordings belong to others, so they are read from a folder outside the project.
const recorded = process.env.RECORDED_TRAFFIC;
const readRecorded = (name) => readFileSync(join(recorded, name));

describe.skipIf(!recorded)("recorded traffic", () => {
  test.each(recorded ? JSON.parse(readRecorded("recordings/index.json")) : [])(
    "$file",
    async ({ file, protocol, expect: stated }) => {
      const bytes = readRecorded(`recordings/${file}`);
      await expectAnySplitToAgree(protocol, bytes, 10);
      if (stated.error) return expect(decode(protocol, [bytes])).rejects.toBeInstanceOf(StreamError);
      const reply = await decode(protocol, [bytes]);
      expect(
        partsOf(reply, "assistant")
          .map(({ text }) => text)
          .join(""),
      ).toBe(stated.text);
      expect(partsOf(reply, "reasoning").length > 0).toBe(stated.has_reasoning);
      expect(reply.refusal || undefined).toBe(stated.refusal);
      expect(reply.stop).toBe(stated.refusal ? "refused" : /length|max_/.test(stated.stop_reason) ? "length" : "done");
      const calls = partsOf(reply, "tool_call").map(({ id, name, arguments: raw }, index) =>
        stated.tool_calls[index]?.arguments
          ? { id, name, arguments: JSON.parse(raw || "{}") }
          : { id, name, arguments: null, arguments_raw: raw },
      );
      expect(calls).toEqual(stated.tool_calls);
    },
  );

  test.each(recorded ? JSON.parse(readRecorded("provider-errors.json")) : [])(
    "$id",
    ({ status, body, kind, limit_tokens, sent_tokens }) => {
      const { errorClass, limitTokens, sentTokens } = diagnose(status, body);
      expect(errorClass).toBe({ context_overflow: "too_large", overloaded: "retry" }[kind] ?? kind);
      expect(limitTokens).toBe(limit_tokens);
      expect(sentTokens).toBe(sent_tokens);
    },
  );
});
