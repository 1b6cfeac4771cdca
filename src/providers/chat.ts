/** The Chat Completions protocol. */
import type { Endpoint } from "../config/endpoint.ts";
import type { Quirks } from "../config/quirks.ts";
import { ofKind, type ReplyPart, type ToolCallEntry } from "../core/entries.ts";
import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from "../core/json.ts";
import type { Delta, Image, Message, ModelRequest, StopReason } from "../core/model.ts";
import type { ThinkingLevel } from "../core/thinking.ts";
import type { Usage } from "../core/usage.ts";
import {
  argumentsText,
  type Concession,
  cacheKeyFor,
  cachePoints,
  cacheWrites,
  type Decoder,
  dataUrl,
  type Protocol,
  reportedCost,
  StreamError,
  serverGaveUp,
  textOf,
} from "./protocol.ts";
import { splitThinkTags } from "./think-tags.ts";
import { nearestLevel } from "./thinking.ts";

const CLAUDE = /claude|^~?anthropic\//i;
/** What Gemini takes in place of a signature, for a call that another model made. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

function body(request: ModelRequest, endpoint: Endpoint, conceded: readonly Concession[]): JsonObject {
  const { quirks } = endpoint;
  const said = request.messages.flatMap((each) => toWire(each, quirks));
  const alternates = quirks.alternatesRoles || conceded.includes("alternation");
  const messages = [{ role: "system", content: request.system }, ...(alternates ? alternating(said, quirks) : said)];
  if (endpoint.caching && CLAUDE.test(endpoint.model) && !conceded.includes("cache_marks")) markForCache(messages);
  const limitField = conceded.includes("limit_field") ? "max_completion_tokens" : (quirks.limitField ?? "max_tokens");
  const tools = request.tools.map((definition) => ({ type: "function", function: definition }));
  return {
    model: endpoint.model,
    tools: tools.length ? tools : undefined,
    messages,
    stream: true,
    stream_options: conceded.includes("stream_options") ? undefined : { include_usage: true },
    tool_choice: tools.length && request.textOnly ? "none" : undefined,
    [limitField]: endpoint.maxOutputTokens,
    prompt_cache_key: cacheKeyFor(request, endpoint, conceded),
    response_format: request.schema && { type: "json_schema", json_schema: { name: "answer", schema: request.schema } },
    ...thinkingFields(nearestLevel(request.thinking, endpoint), quirks),
  };
}

function thinkingFields(level: ThinkingLevel | undefined, { thinkingField }: Quirks): JsonObject {
  if (!level) return {};
  const isOn = level !== "off";
  const effort = isOn ? level : "none";
  if (thinkingField === "chat_template_kwargs") return { chat_template_kwargs: { enable_thinking: isOn } };
  if (thinkingField === "reasoning") return { reasoning: { effort } };
  if (thinkingField !== "thinking") return { reasoning_effort: effort };
  return isOn ? { thinking: { type: "enabled" }, reasoning_effort: effort } : { thinking: { type: "disabled" } };
}

function toWire(message: Message, quirks: Quirks): JsonObject[] {
  if (message.role === "user") return [userMessage(message.text, message.images)];
  if (message.role === "assistant") return [assistantMessage(message.parts, quirks)];
  const images = message.results.flatMap((result) => result.images);
  const results = message.results.map(({ id, output }) => ({ role: "tool", tool_call_id: id, content: output }));
  return images.length ? [...results, userMessage("(The images from the results above.)", images)] : results;
}

function userMessage(text: string, images: Image[]): JsonObject {
  const pictures = images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
  return { role: "user", content: pictures.length ? [{ type: "text", text }, ...pictures] : text };
}

function assistantMessage(parts: ReplyPart[], quirks: Quirks): JsonObject {
  const calls = ofKind(parts, "tool_call").map((call, index) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: call.arguments },
    extra_content: call.native ?? (quirks.signsCalls && index === 0 ? NO_SIGNATURE : undefined),
  }));
  const { field, details } = asObject(ofKind(parts, "reasoning")[0]?.native);
  const text = textOf(parts, "assistant");
  const thought = field === "content" && {
    type: "thinking",
    thinking: [{ type: "text", text: textOf(parts, "reasoning") }],
  };
  return {
    role: "assistant",
    content: thought ? [thought, ...(text ? [{ type: "text", text }] : [])] : text || null,
    tool_calls: calls.length ? calls : undefined,
    ...(quirks.needsReasoningField && { reasoning_content: "" }),
    ...(details
      ? { reasoning_details: details }
      : REASONING_FIELDS.includes(asString(field)) && { [asString(field)]: textOf(parts, "reasoning") }),
  };
}

/**
 * Some chat templates demand that the user and the assistant take turns, not counting calls and results.
 * Where one side would speak twice in a row, this puts a few words from the other side in between.
 */
function alternating(messages: JsonObject[], quirks: Quirks): JsonObject[] {
  let awaitsAnswer = false;
  return messages.flatMap((message): JsonObject[] => {
    if (message.role === "tool") return [message];
    const isUser = message.role === "user";
    const isOutOfTurn = isUser === awaitsAnswer;
    awaitsAnswer = isUser || Boolean(message.tool_calls);
    if (!isOutOfTurn) return [message];
    const bridge = isUser
      ? assistantMessage([{ kind: "assistant", text: "(I have the results.)" }], quirks)
      : userMessage("(Go on.)", []);
    return [bridge, message];
  });
}

function markForCache(messages: JsonObject[]): void {
  for (const message of [messages[0], ...cachePoints(messages)]) {
    if (!message?.content) continue;
    const parts =
      typeof message.content === "string" ? [{ type: "text", text: message.content }] : asObjects(message.content);
    const last = parts.findLast(({ type }) => type === "text");
    message.content = parts.map((part) => (part === last ? { ...part, cache_control: { type: "ephemeral" } } : part));
  }
}

const REASONING_FIELDS = ["reasoning_content", "reasoning"];
const CALLED_TOOLS = /^(tool_(calls?|use)|function_call)$/i;
/** Gemini adds its own word to a reason, as in "content_filter: RECITATION", and gateways pass on their backends' words. */
const STOPS: [RegExp, StopReason][] = [
  [/^(|stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|normal)$/i, "done"],
  [CALLED_TOOLS, "done"],
  [/^(length|max_(output_)?tokens)$/i, "length"],
  [/^(model_length|model_context_window_exceeded)$/i, "window"],
  [/^content_filter|^language$|refusal|safety|recitation|blocklist|prohibited|spii|sensitive|guardrail/i, "refused"],
];

function decoder(onDelta: (delta: Delta) => void): Decoder {
  const said = { text_delta: "", reasoning_delta: "" };
  const calls: OpenCall[] = [];
  const details: JsonObject[] = [];
  let field: string | undefined;
  let refusal = "";
  let finishReason = "";
  let usage: Usage | undefined;

  function say(type: Delta["type"], text: string): void {
    said[type] += text;
    if (text) onDelta({ type, text });
  }
  const content = splitThinkTags(say);

  return {
    push(event) {
      const choice = asObjects(event.choices)[0] ?? {};
      if (event.error || choice.error) throw new StreamError(event.error ? event : choice);
      const delta = asObject(choice.delta);
      const reasoningField = REASONING_FIELDS.find((name) => asString(delta[name]));
      if (reasoningField) say("reasoning_delta", asString(delta[reasoningField]));
      field ??= reasoningField;
      content.push(asString(delta.content));
      for (const part of asObjects(delta.content)) {
        for (const thought of asObjects(part.thinking)) say("reasoning_delta", asString(thought.text));
        if (part.thinking) field ??= "content";
        content.push(asString(part.text));
      }
      refusal += asString(delta.refusal);
      for (const detail of asObjects(delta.reasoning_details)) addDetail(details, detail);
      for (const fragment of asObjects(delta.tool_calls)) addFragment(calls, fragment);
      finishReason = asString(choice.finish_reason) || finishReason;
      const counts = event.usage ?? choice.usage;
      if (isObject(counts)) usage = readUsage(counts);
    },
    finish(sawDone) {
      if (!finishReason && !sawDone) return undefined;
      const stop = refusal ? "refused" : STOPS.find(([words]) => words.test(finishReason))?.[1];
      if (!stop) throw serverGaveUp(finishReason);
      if (stop === "refused" && finishReason !== "content_filter") refusal ||= finishReason;
      content.end();
      const parts: ReplyPart[] = [];
      if (said.reasoning_delta || details.length) {
        parts.push({ kind: "reasoning", text: said.reasoning_delta, native: details.length ? { details } : { field } });
      }
      if (said.text_delta) parts.push({ kind: "assistant", text: said.text_delta });
      parts.push(...calls.map(({ call }) => call));
      return { parts, stop, refusal, usage, lacksCalls: CALLED_TOOLS.test(finishReason) && !calls.length };
    },
  };
}

interface OpenCall {
  index: unknown;
  call: ToolCallEntry;
}

/** Servers number and name the fragments of a call in different ways, so a new call starts only on a clear sign of one. */
function addFragment(calls: OpenCall[], fragment: JsonObject): void {
  const id = asString(fragment.id);
  const name = asString(asObject(fragment.function).name);
  const more = argumentsText(asObject(fragment.function).arguments);
  const hasIndex = typeof fragment.index === "number";
  let call = calls.findLast(({ index }) => !hasIndex || index === fragment.index)?.call;
  const hasOtherId = Boolean(id && call?.id && id !== call.id);
  const startsOver = call !== undefined && /}\s*$/.test(call.arguments.slice(-16)) && more.trimStart().startsWith("{");
  if (!call || (name && call.name && (hasOtherId || startsOver || name !== call.name))) {
    call = { kind: "tool_call", id, name, arguments: "" };
    calls.push({ index: fragment.index, call });
  }
  call.id ||= id;
  call.name ||= name;
  call.arguments += more;
  if (isObject(fragment.extra_content)) call.native = fragment.extra_content;
}

/** Joins the streamed pieces of one reasoning block, which must go back whole with its signature. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  if (!last || last.type !== piece.type || last.index !== piece.index || piece.data) {
    details.push({ ...piece });
    return;
  }
  for (const [key, value] of Object.entries(piece)) {
    last[key] = key === "text" || key === "summary" ? asString(last[key]) + asString(value) : value || last[key];
  }
}

function readUsage(counts: JsonObject): Usage {
  const input = asNumber(counts.prompt_tokens);
  const cached =
    asObject(counts.prompt_tokens_details).cached_tokens ?? counts.prompt_cache_hit_tokens ?? counts.cached_tokens;
  // Some servers count reasoning only in the total.
  const output = Math.max(asNumber(counts.completion_tokens), asNumber(counts.total_tokens) - input);
  const written = asObject(counts.prompt_tokens_details).cache_write_tokens ?? counts.cache_creation_input_tokens;
  return {
    input,
    cached: asNumber(cached),
    ...cacheWrites(written),
    output,
    ...reportedCost(counts.cost),
  };
}

export const chat: Protocol = {
  path: "/chat/completions",
  body,
  decoder,
  complaints: [
    ["stream_options", /stream_options|include_usage/],
    ["cache_key", /prompt_cache_key/],
    ["limit_field", /max_tokens.*max_completion_tokens/],
    ["cache_marks", /cach(e|ing)|content.{0,60}(string|array|list)|extra (inputs|fields)|additional propert/i],
    ["alternation", /alternat|\broles?\b|jinja|template|raise_exception/i],
  ],
};
