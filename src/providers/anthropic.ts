/** The Anthropic Messages protocol. */
import type { Endpoint } from "../config/endpoint.ts";
import { knownModel } from "../config/known-models.ts";
import { ofKind, type ReplyPart } from "../core/entries.ts";
import { asNumber, asObject, asObjects, asString, type JsonObject, parseJson } from "../core/json.ts";
import type { Delta, Image, Message, ModelRequest, StopReason } from "../core/model.ts";
import type { ThinkingLevel } from "../core/thinking.ts";
import {
  type Concession,
  cachePoints,
  cacheWrites,
  type Decoder,
  type Protocol,
  StreamError,
  serverGaveUp,
} from "./protocol.ts";
import { nearestLevel } from "./thinking.ts";

interface WireMessage {
  role: "user" | "assistant";
  content: JsonObject[];
}

function body(request: ModelRequest, endpoint: Endpoint, conceded: readonly Concession[]): JsonObject {
  const maxTokens = endpoint.maxOutputTokens ?? defaultMaxTokens(request, endpoint);
  const { thinking, effort } = anthropicThinking(request.thinking, endpoint, maxTokens);
  const format = request.schema && { type: "json_schema", schema: request.schema };
  const system: JsonObject = { type: "text", text: request.system };
  const messages: WireMessage[] = [];
  for (const message of request.messages.map(toWire)) {
    const previous = messages.at(-1);
    if (previous?.role === message.role) previous.content.push(...message.content);
    else messages.push(message);
  }
  for (const block of [system, ...cachePoints(messages).map(({ content }) => content.at(-1))]) {
    if (block && endpoint.caching && !conceded.includes("cache_marks")) block.cache_control = { type: "ephemeral" };
  }
  if (request.paused) messages.push({ role: "assistant", content: request.paused });
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
  }));
  return {
    model: endpoint.model,
    max_tokens: maxTokens,
    system: [system],
    messages,
    stream: true,
    ...(tools.length > 0 && { tools, tool_choice: request.textOnly ? { type: "none" } : undefined }),
    thinking,
    output_config: effort || format ? { effort, format } : undefined,
  };
}

const BUDGETS: Partial<Record<ThinkingLevel, number>> = { minimal: 1024, low: 2048, medium: 8192 };
/** The models that choose their own thinking budget from an effort. */
const ADAPTIVE = /claude-\w+-(4[.-][6-9]|[5-9])\b/;

/** The `thinking` field and the effort for a level on the Messages protocol. */
function anthropicThinking(
  wanted: ThinkingLevel | undefined,
  endpoint: Endpoint,
  maxTokens: number,
): { thinking?: JsonObject; effort?: ThinkingLevel } {
  if (!wanted) return {};
  if (!ADAPTIVE.test(endpoint.model)) {
    const budget = Math.max(1024, Math.min(BUDGETS[wanted] ?? 16_384, Math.floor(maxTokens * 0.75)));
    const fits = wanted !== "off" && budget < maxTokens;
    return { thinking: fits ? { type: "enabled", budget_tokens: budget } : { type: "disabled" } };
  }
  const effort = nearestLevel(wanted, endpoint);
  if (effort !== "off") return { thinking: { type: "adaptive", display: "summarized" }, effort };
  if (/sonnet-5[.-][5-9]\b/.test(endpoint.model)) return { thinking: { type: "between_tools" }, effort: "low" };
  return { thinking: { type: "disabled" } };
}

/** This protocol requires a limit. A high one would take much of a small window, so it is at most a quarter of that. */
function defaultMaxTokens({ thinking }: ModelRequest, { builtIn, model, contextTokens }: Endpoint): number {
  const forClaude = thinking === "xhigh" || thinking === "max" ? 64_000 : 32_000;
  const most = knownModel({ builtIn, model })?.maxOutputTokens ?? (/claude-[a-z]/.test(model) ? forClaude : 8192);
  const wanted = Math.min(forClaude, most);
  return contextTokens ? Math.min(wanted, Math.floor(contextTokens / 4)) : wanted;
}

function toWire(message: Message): WireMessage {
  if (message.role === "user") return { role: "user", content: inputBlocks(message.text, message.images) };
  if (message.role === "assistant") return { role: "assistant", content: message.parts.flatMap(toBlock) };
  const content = message.results.map(({ id, output, isError, images }) => ({
    type: "tool_result",
    tool_use_id: id,
    content: images.length && !isError ? inputBlocks(output, images) : output,
    is_error: isError || undefined,
  }));
  return { role: "user", content };
}

const inputBlocks = (text: string, images: Image[]): JsonObject[] => [
  ...images.map(({ mediaType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data: base64 },
  })),
  { type: "text", text },
];

function toBlock(part: ReplyPart): JsonObject[] {
  if (part.kind === "assistant") return [{ type: "text", text: part.text }];
  if (part.kind === "tool_call")
    return [{ type: "tool_use", id: part.id, name: part.name, input: JSON.parse(part.arguments) }];
  if (part.native?.redacted) return [{ type: "redacted_thinking", data: part.native.redacted }];
  return part.native ? [{ type: "thinking", thinking: part.text, signature: asString(part.native.signature) }] : [];
}

const STOPS: Record<string, StopReason> = {
  "": "done",
  end_turn: "done",
  stop_sequence: "done",
  tool_use: "done",
  pause_turn: "done",
  max_tokens: "length",
  refusal: "refused",
  model_context_window_exceeded: "window",
};

function decoder(onDelta: (delta: Delta) => void): Decoder {
  const blocks = new Map<unknown, ReplyPart>();
  /** Every block exactly as it came, because a paused reply must be sent back unchanged. */
  const raw = new Map<unknown, JsonObject>();
  let latest: ReplyPart | undefined;
  const counts: JsonObject = {};
  let ending: JsonObject = {};
  let container = "";
  let isWhole = false;
  let hasText = false;

  function extend(part: ReplyPart | undefined, piece: JsonObject): void {
    if (!part) return;
    if (part.kind === "tool_call") {
      part.arguments += asString(piece.partial_json);
      return;
    }
    if (piece.signature) part.native = { signature: asString(part.native?.signature) + asString(piece.signature) };
    const text = asString(piece.text ?? piece.thinking);
    if (!text) return;
    if (part.kind === "reasoning") onDelta({ type: "reasoning_delta", text });
    else onDelta({ type: "text_delta", text: hasText && !part.text ? `\n\n${text}` : text });
    hasText ||= part.kind === "assistant";
    part.text += text;
  }

  return {
    push(event) {
      if (event.type === "error" || (!event.type && event.error)) throw new StreamError(event);
      if (event.type === "content_block_start") {
        const block = asObject(event.content_block);
        // A citation splits a sentence into several blocks.
        if (block.type !== "text" || latest?.kind !== "assistant") latest = openBlock(block);
        if (latest) blocks.set(event.index, latest);
        raw.set(event.index, { ...block });
        extend(latest, block);
      }
      if (event.type === "content_block_delta") {
        extend(blocks.get(event.index), asObject(event.delta));
        extendRaw(raw.get(event.index) ?? {}, asObject(event.delta));
      }
      if (event.type === "message_delta") ending = asObject(event.delta);
      container = asString(asObject(asObject(event.message ?? event.delta).container).id) || container;
      isWhole ||= event.type === "message_stop";
      for (const [name, value] of Object.entries(asObject(event.usage ?? asObject(event.message).usage))) {
        if (typeof value === "number") counts[name] = value;
      }
    },
    isOver: () => isWhole,
    finish() {
      if (!isWhole) return undefined;
      const reason = asString(ending.stop_reason);
      const stop = STOPS[reason];
      if (!stop) throw serverGaveUp(reason);
      const cached = asNumber(counts.cache_read_input_tokens);
      const input = asNumber(counts.input_tokens) + asNumber(counts.cache_creation_input_tokens) + cached;
      const parts = [...new Set(blocks.values())];
      return {
        parts,
        stop,
        lacksCalls: reason === "tool_use" && !ofKind(parts, "tool_call").length,
        ...(reason === "pause_turn" && { paused: [...raw.values()].map(closeRaw), container }),
        refusal: asString(asObject(ending.stop_details).explanation),
        usage: input
          ? {
              input,
              cached,
              ...cacheWrites(counts.cache_creation_input_tokens),
              output: asNumber(counts.output_tokens),
            }
          : undefined,
      };
    },
  };
}

function extendRaw(block: JsonObject, { type: _type, citation, ...pieces }: JsonObject): void {
  if (citation) block.citations = [...asObjects(block.citations), citation];
  for (const [name, piece] of Object.entries(pieces)) block[name] = asString(block[name]) + asString(piece);
}

const closeRaw = ({ partial_json: input, ...block }: JsonObject): JsonObject =>
  input ? { ...block, input: asObject(parseJson(asString(input))) } : block;

function openBlock(block: JsonObject): ReplyPart | undefined {
  if (block.type === "text") return { kind: "assistant", text: "" };
  if (block.type === "thinking") return { kind: "reasoning", text: "", native: { signature: "" } };
  if (block.type === "redacted_thinking") return { kind: "reasoning", text: "", native: { redacted: block.data } };
  if (block.type !== "tool_use") return undefined;
  const input = JSON.stringify(asObject(block.input));
  return {
    kind: "tool_call",
    id: asString(block.id),
    name: asString(block.name),
    arguments: input === "{}" ? "" : input,
  };
}

export const anthropic: Protocol = {
  path: "/messages",
  body,
  decoder,
  complaints: [["cache_marks", /cache_control|caching/i]],
};
