/** Turns the bytes of a server-sent event stream into a reply. How the bytes are split makes no difference. */

import { createParser } from "eventsource-parser";
import { deferred } from "../core/abort.ts";
import { asObject, isObject, parseJson } from "../core/json.ts";
import { redact } from "../core/secrets.ts";
import { oneLine } from "../core/text.ts";
import { type DecodedReply, type Decoder, StreamError } from "./protocol.ts";
import { eventsOfWholeReply } from "./whole-reply.ts";

const MAX_EVENT_CHARACTERS = 16 * 1024 * 1024;
const MAX_STREAM_BYTES = 512 * 1024 * 1024;
/** After its last event a body gets this long to end, which frees the socket for the next request. */
const CLOSING_GRACE_MS = 100;
const QUOTED_CHARACTERS = 16 * 1024;

/** A stream that holds no whole reply. */
export class BrokenStream extends Error {
  readonly retryable: boolean;

  constructor(message: string, retryable: boolean) {
    super(message);
    this.retryable = retryable;
  }
}

/** Reads a stream to its end. Throws StreamError for the server's own error, and BrokenStream for a bad stream. */
export async function readReply(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  decoder: Decoder,
  secrets: readonly string[] = [],
): Promise<DecodedReply> {
  const text = new TextDecoder();
  const seen = { events: false, done: false, bytes: 0, start: "" };
  const parser = createParser({
    maxBufferSize: MAX_EVENT_CHARACTERS,
    onEvent({ data, event: name }) {
      seen.events = true;
      seen.done ||= data.trim() === "[DONE]";
      if (seen.done || decoder.isOver?.() || !data.trim()) return;
      const event = parseJson(data);
      if (name === "error") throw new StreamError(event ?? data);
      if (isObject(event)) decoder.push(event);
      // Passing over a damaged event would drop words from the answer unnoticed.
      else if (name !== "ping")
        throw new BrokenStream(`an event is not JSON ("${oneLine(redact(data, secrets), 60)}"). Try again`, true);
    },
    onError(error) {
      if (error.field === "error") throw new StreamError(parseJson(error.value ?? "") ?? error.value);
      if (error.type === "max-buffer-size-exceeded")
        throw new BrokenStream("it sent a line of over 16 MB. Check the address", false);
    },
  });
  const over = deferred<void>();
  let grace: NodeJS.Timeout | undefined;
  const readAll = async (): Promise<void> => {
    for await (const chunk of chunks) {
      if (grace) continue;
      const piece = text.decode(chunk, { stream: true });
      if (!seen.events && seen.start.length < MAX_EVENT_CHARACTERS) seen.start += piece;
      seen.bytes += chunk.length;
      if (seen.bytes > MAX_STREAM_BYTES)
        throw new BrokenStream("its reply does not end. Set max_output_tokens for the provider", false);
      parser.feed(piece);
      if (seen.done || decoder.isOver?.()) grace = setTimeout(over.resolve, CLOSING_GRACE_MS);
    }
  };
  await Promise.race([readAll().catch((error) => (grace ? undefined : Promise.reject(error))), over.promise]);
  clearTimeout(grace);
  parser.feed(`${text.decode()}\n\n`);
  if (!seen.events && /^\s*[^\s:]/.test(seen.start)) return decodeWhole(seen.start, decoder, secrets);
  const reply = decoder.finish(seen.done);
  if (!reply) throw new BrokenStream("the stream stopped before the reply was whole. Try again", true);
  return reply;
}

/** The reply in a body that is no event stream. */
function decodeWhole(body: string, decoder: Decoder, secrets: readonly string[]): DecodedReply {
  const json = asObject(parseJson(body));
  if (json.error) throw new StreamError(json);
  const events = eventsOfWholeReply(json);
  for (const event of events) decoder.push(event);
  const reply = events.length > 0 && decoder.finish("choices" in json);
  if (reply) return reply;
  const quoted = oneLine(redact(body.slice(0, QUOTED_CHARACTERS), secrets), 80);
  throw new BrokenStream(`it sent "${quoted}" instead of an event stream. Check the address and the protocol`, false);
}
