/** Some gateways send one JSON reply though a stream was asked for. It is turned into the events of a stream. */

import { asObject, asObjects, asString, type JsonObject } from "../core/json.ts";

/** The events of a whole reply of any protocol, or none if it is no such reply. */
export function eventsOfWholeReply(reply: JsonObject): JsonObject[] {
  if (asObjects(reply.choices)[0]?.message) return chatEvents(reply);
  if (Array.isArray(reply.output)) return responsesEvents(reply);
  return Array.isArray(reply.content) ? anthropicEvents(reply) : [];
}

function chatEvents(reply: JsonObject): JsonObject[] {
  const choice = asObject(asObjects(reply.choices)[0]);
  const message = asObject(choice.message);
  const calls = asObjects(message.tool_calls).map((call, index) => ({ ...call, index }));
  return [{ ...reply, choices: [{ ...choice, delta: { ...message, tool_calls: calls } }] }];
}

function responsesEvents(response: JsonObject): JsonObject[] {
  const texts = asObjects(response.output)
    .filter(({ type }) => type === "message")
    .flatMap((item) => [
      { type: "response.output_item.added", item },
      ...asObjects(item.content).map(({ text }) => ({ type: "response.output_text.delta", delta: text })),
    ]);
  return [...texts, { type: `response.${asString(response.status) || "completed"}`, response }];
}

const anthropicEvents = (message: JsonObject): JsonObject[] => [
  { type: "message_start", message },
  ...asObjects(message.content).map((block, index) => ({ type: "content_block_start", index, content_block: block })),
  { type: "message_delta", delta: message },
  { type: "message_stop" },
];
