/** A request to a model and its reply, in no provider's own format. */
import type { Phase, ReplyPart } from "./entries.ts";
import type { JsonObject } from "./json.ts";
import type { ThinkingLevel } from "./thinking.ts";
import type { Usage } from "./usage.ts";

export interface Image {
  mediaType: string;
  base64: string;
}

interface ToolResult {
  id: string;
  output: string;
  isError: boolean;
  images: Image[];
}

export type Message =
  | { role: "user"; text: string; images: Image[] }
  | { role: "assistant"; parts: ReplyPart[] }
  | { role: "tool"; results: ToolResult[] };

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema for the arguments. */
  parameters: JsonObject;
}

export interface ModelRequest {
  system: string;
  messages: Message[];
  tools: ToolDefinition[];
  /** The tools stay listed, so that the cache holds, but none may be called. */
  textOnly?: boolean;
  thinking?: ThinkingLevel;
  schema?: JsonObject;
  cacheKey?: string;
  /** @internal The `paused` of the reply that is to be continued. */
  paused?: JsonObject[];
}

/** `window` is a reply that ran into the end of the context window. */
export type StopReason = "done" | "length" | "refused" | "window";

export interface Reply {
  parts: ReplyPart[];
  stop: StopReason;
  refusal?: string;
  /** @internal Set if the server paused the reply: what it must be sent to go on. */
  paused?: JsonObject[];
  usage?: Usage;
}

export type Delta = { type: "text_delta"; text: string; phase?: Phase } | { type: "reasoning_delta"; text: string };
