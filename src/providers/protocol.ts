/** What the three wire protocols have in common. */
import type { Endpoint } from "../config/endpoint.ts";
import type { ReplyPart } from "../core/entries.ts";
import type { JsonObject } from "../core/json.ts";
import type { Delta, Image, ModelRequest, Reply } from "../core/model.ts";

/** A reply, with what the server said about it that only this folder needs. */
export interface DecodedReply extends Reply {
  /** The server said that the model called a tool, but sent no call. */
  lacksCalls?: boolean;
  /** The container in which the server's own tools ran, where a paused reply must go on. */
  container?: string;
}

/** Assembles one reply from the JSON events of its stream. */
export interface Decoder {
  push(event: JsonObject): void;
  /** True after the last event of a protocol that has one other than [DONE]. */
  isOver?(): boolean;
  /** The reply, or undefined if the stream ended before it was whole. */
  finish(sawDone: boolean): DecodedReply | undefined;
}

/** A change to a request that a server may insist on, such as leaving out a field that it does not know. */
export type Concession =
  "thinking" | "schema" | "cache_marks" | "cache_key" | "include" | "stream_options" | "limit_field" | "alternation";

/** One wire protocol: how a request is written and how its stream is read. */
export interface Protocol {
  path: string;
  body(request: ModelRequest, endpoint: Endpoint, conceded: readonly Concession[]): JsonObject;
  /** The words in which a server asks for each of this protocol's own concessions. */
  complaints: [Concession, RegExp][];
  decoder(onDelta: (delta: Delta) => void): Decoder;
}

/** An error that came inside a stream. Its body is diagnosed like that of an HTTP error. */
export class StreamError extends Error {
  readonly body: unknown;

  constructor(body: unknown) {
    super("error in stream");
    this.body = body;
  }
}

/** A StreamError for a stop reason that means "the server failed; try again". */
export const serverGaveUp = (reason: string): StreamError =>
  new StreamError({ error: { type: "server_error", message: `the reply stopped with "${reason}"` } });

/** The key that sends the requests of one session to the same cache, for a server that takes one. */
export const cacheKeyFor = (
  { cacheKey }: ModelRequest,
  { caching, quirks }: Endpoint,
  conceded: readonly Concession[],
): string | undefined => (caching && quirks.takesCacheKey && !conceded.includes("cache_key") ? cacheKey : undefined);

/** An image as a URL. */
export const dataUrl = ({ mediaType, base64 }: Image): string => `data:${mediaType};base64,${base64}`;

/** The text of one kind of part in a reply. */
export const textOf = (parts: ReplyPart[], kind: "assistant" | "reasoning"): string =>
  parts.flatMap((part) => (part.kind === kind && part.text ? part.text : [])).join("\n\n");

/** A call's arguments as text, from servers that send either text or an object. */
export const argumentsText = (value: unknown): string =>
  typeof value === "string" ? value : value ? JSON.stringify(value) : "";

/** The field of a Usage for tokens that were written to the cache, if any were. */
export const cacheWrites = (count: unknown): { cacheWrite?: number } =>
  typeof count === "number" && count > 0 ? { cacheWrite: count } : {};

/** The field of a Usage for the price, if the server named one. */
export const reportedCost = (cost: unknown): { cost?: number } => (typeof cost === "number" ? { cost } : {});

/**
 * The messages to mark for Claude's cache: the last one, and the one that ended the previous request.
 * The second mark is needed because the server looks back only 20 blocks from a mark, and ten calls fill those.
 */
export function cachePoints<T extends { role?: unknown }>(messages: T[]): T[] {
  const lastReply = messages.findLastIndex((message) => message.role === "assistant");
  return [messages[lastReply - 1], messages.at(-1)].filter((message) => message !== undefined);
}
