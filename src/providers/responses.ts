/** The Responses protocol. Nothing is stored on the server, so reasoning travels in the request. */
import type { Endpoint } from "../config/endpoint.ts";
import { ofKind, type Phase, type ReasoningEntry, type ReplyPart } from "../core/entries.ts";
import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from "../core/json.ts";
import type { Delta, Image, Message, ModelRequest, StopReason } from "../core/model.ts";
import type { ThinkingLevel } from "../core/thinking.ts";
import type { Usage } from "../core/usage.ts";
import {
  argumentsText,
  type Concession,
  cacheKeyFor,
  cacheWrites,
  type Decoder,
  dataUrl,
  type Protocol,
  reportedCost,
  StreamError,
  serverGaveUp,
} from "./protocol.ts";
import { nearestLevel } from "./thinking.ts";

function body(request: ModelRequest, endpoint: Endpoint, conceded: readonly Concession[]): JsonObject {
  const tools = request.tools.map((definition) => ({ type: "function", ...definition, strict: false }));
  return {
    model: endpoint.model,
    instructions: request.system,
    input: request.messages.flatMap((message) => toItems(message, endpoint)),
    stream: true,
    store: false,
    include:
      /^gpt-[34]/.test(endpoint.model) || conceded.includes("include") ? undefined : ["reasoning.encrypted_content"],
    ...(tools.length > 0 && { tools, tool_choice: request.textOnly ? "none" : undefined }),
    max_output_tokens: endpoint.maxOutputTokens,
    prompt_cache_key: cacheKeyFor(request, endpoint, conceded),
    text: request.schema && { format: { type: "json_schema", name: "answer", schema: request.schema, strict: false } },
    ...thinkingFields(nearestLevel(request.thinking, endpoint), endpoint),
  };
}

function thinkingFields(level: ThinkingLevel | undefined, { quirks }: Endpoint): JsonObject {
  if (!level) return {};
  if (quirks.thinkingField === "chat_template_kwargs")
    return { chat_template_kwargs: { enable_thinking: level !== "off" } };
  return { reasoning: level === "off" ? { effort: "none" } : { effort: level, summary: "auto" } };
}

function toItems(message: Message, endpoint: Endpoint): JsonObject[] {
  if (message.role === "user") return [{ role: "user", content: inputContent(message.text, message.images) }];
  if (message.role === "assistant") return replayed(message.parts, endpoint);
  return message.results.map(({ id, output, images }) => ({
    type: "function_call_output",
    call_id: id,
    output: images.length ? inputContent(output, images) : output,
  }));
}

const inputContent = (text: string, images: Image[]): JsonObject[] => [
  { type: "input_text", text },
  ...images.map((image) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" })),
];

function replayed(parts: ReplyPart[], endpoint: Endpoint): JsonObject[] {
  const isEncrypted = ({ native }: ReasoningEntry): boolean => Boolean(native?.encrypted_content);
  const canReplay = (part: ReasoningEntry): boolean =>
    isEncrypted(part) || (!endpoint.quirks.encryptsReasoning && asObjects(part.native?.content).length > 0);
  const reasoning = ofKind(parts, "reasoning");
  // The server refuses an item's id unless the reasoning that led to the item is sent back too.
  const keepsIds = reasoning.length ? reasoning.every(isEncrypted) : endpoint.quirks.encryptsReasoning;
  return parts.flatMap((part): JsonObject[] => {
    if (part.kind === "reasoning") return canReplay(part) ? [asObject(part.native)] : [];
    const kept = { status: "completed", ...(keepsIds && part.native) };
    if (part.kind === "tool_call") {
      return [{ ...kept, type: "function_call", call_id: part.id, name: part.name, arguments: part.arguments }];
    }
    const content = [{ type: "output_text", text: part.text, annotations: [] }];
    return [{ ...kept, type: "message", role: "assistant", content, phase: toPhase(part.phase) }];
  });
}

const toPhase = (value: unknown): Phase | undefined =>
  value === "commentary" || value === "final_answer" ? value : undefined;
const STOPS: Record<string, StopReason> = { "": "done", max_output_tokens: "length", content_filter: "refused" };

function decoder(onDelta: (delta: Delta) => void): Decoder {
  const done = new Map<number, JsonObject>();
  let phase: Phase | undefined;
  let streamed = "";
  let startsMessage = false;
  let startedCall = false;
  let response: JsonObject | undefined;

  return {
    push(event) {
      const type = asString(event.type).replace(/^response\./, "");
      const item = asObject(event.item);
      const text = asString(event.delta);
      if (type === "error" || (!type && event.error)) throw new StreamError(event);
      if (type === "failed")
        throw asObject(event.response).error ? new StreamError(event.response) : serverGaveUp(type);
      if (type === "completed" || type === "incomplete") response = asObject(event.response);
      if (type === "output_item.done")
        done.set(typeof event.output_index === "number" ? event.output_index : done.size, item);
      if (type === "output_item.added" && item.type === "message") [phase, startsMessage] = [toPhase(item.phase), true];
      startedCall ||= item.type === "function_call";
      if (type === "reasoning_summary_part.done") onDelta({ type: "reasoning_delta", text: "\n\n" });
      if (/^reasoning(_summary)?_text\.delta$/.test(type) && text) onDelta({ type: "reasoning_delta", text });
      if (type === "output_text.delta" && text) {
        onDelta({ type: "text_delta", text: startsMessage && streamed ? `\n\n${text}` : text, phase });
        streamed += text;
        startsMessage = false;
      }
    },
    isOver: () => response !== undefined,
    finish() {
      if (!response) return undefined;
      const finalList = asObjects(response.output);
      const closed = [...done].sort(([a], [b]) => a - b).map(([, item]) => item);
      // Some servers close only some items in the stream, and others leave the final list short.
      const items = closed.length && callsIn(closed) >= callsIn(finalList) ? closed : finalList;
      const parts = items.flatMap((item) => toPart(item, finalList));
      if (streamed && !ofKind(parts, "assistant").length) parts.push({ kind: "assistant", text: streamed, phase });
      const refusal = items.flatMap((item) => asObjects(item.content).map((part) => asString(part.refusal))).join("");
      const reason = asString(asObject(response.incomplete_details).reason);
      const stop = refusal ? "refused" : response.status === "incomplete" && !reason ? "length" : STOPS[reason];
      if (!stop) throw serverGaveUp(reason);
      const usage = isObject(response.usage) ? readUsage(response.usage) : undefined;
      return { parts, stop, refusal, usage, lacksCalls: stop === "done" && startedCall && !callsIn(items) };
    },
  };
}

const callsIn = (items: JsonObject[]): number => items.filter(({ type }) => type === "function_call").length;

function toPart(item: JsonObject, finalList: JsonObject[]): ReplyPart[] {
  const texts = (list: unknown): string[] => asObjects(list).map((part) => asString(part.text));
  const native = item.id ? { id: item.id, status: item.status ?? "completed" } : undefined;
  if (item.type === "function_call") {
    return [
      {
        kind: "tool_call",
        id: asString(item.call_id),
        name: asString(item.name),
        arguments: argumentsText(item.arguments),
        native,
      },
    ];
  }
  if (item.type === "message") {
    const text = texts(item.content).join("");
    return text ? [{ kind: "assistant", text, phase: toPhase(item.phase), native }] : [];
  }
  if (item.type !== "reasoning") return [];
  // Azure may give the encrypted reasoning only in the final list.
  const encrypted = item.encrypted_content ?? finalList.find(({ id }) => id === item.id)?.encrypted_content;
  const text = texts(item.summary).join("\n\n") || texts(item.content).join("");
  return [{ kind: "reasoning", text, native: { ...item, encrypted_content: encrypted } }];
}

const readUsage = (counts: JsonObject): Usage => ({
  input: asNumber(counts.input_tokens),
  cached: asNumber(asObject(counts.input_tokens_details).cached_tokens),
  ...cacheWrites(asObject(counts.input_tokens_details).cache_write_tokens),
  output: asNumber(counts.output_tokens),
  ...reportedCost(counts.cost),
});

export const responses: Protocol = {
  path: "/responses",
  body,
  decoder,
  complaints: [
    [
      "include",
      /encrypted.content.{0,20}not supported|['"`]include\b|\binclude['"`:[]|(parameter|field|argument).{0,12}\binclude\b/i,
    ],
    ["cache_key", /prompt_cache_key/],
  ],
};
