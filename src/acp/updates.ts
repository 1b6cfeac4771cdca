/** Turns the events of one turn, live or replayed, into the protocol's updates. */
import type { SessionUpdate, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ApprovalRequest } from "../core/events.ts";
import { parseArguments } from "../core/json.ts";
import type { TranscriptEvent } from "../core/replay.ts";
import { newId } from "../core/text.ts";
import { type Call, describeCall, diffContent, textContent } from "./calls.ts";

export interface Updates {
  show(event: TranscriptEvent): void;
  /** Shows words of our own, as a message apart from the model's. */
  say(text: string): void;
  /** Shows a call that waits for approval, and gives it. */
  propose(request: ApprovalRequest): ToolCall;
  /** Settles the calls that got no result. */
  end(): void;
}

type Speaker = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";
type Source = { id?: string; agent?: string };

export function newUpdates(folder: string, send: (update: SessionUpdate) => void): Updates {
  let message: { speaker: Speaker; messageId: string } | undefined;
  // A model's ids may repeat, so each call gets one of our own.
  const open = new Set<Source & { call: ToolCall }>();

  function stream(speaker: Speaker, text: string): void {
    if (message?.speaker !== speaker) message = { speaker, messageId: newId() };
    send({ sessionUpdate: speaker, messageId: message.messageId, content: { type: "text", text } });
  }

  function whole(speaker: Speaker, text: string): void {
    message = undefined;
    stream(speaker, text);
    message = undefined;
  }

  // Some editors join all messages that follow each other.
  const say = (text: string): void => whole("agent_message_chunk", `\n\n${text}\n\n`);
  const update = (change: ToolCallUpdate): void => send({ sessionUpdate: "tool_call_update", ...change });
  const find = ({ id, agent }: Source, status: ToolCall["status"]): (Source & { call: ToolCall }) | undefined =>
    [...open].find((each) => each.id === id && each.agent === agent && each.call.status === status);
  const newCall = (call: Call): ToolCall => ({ toolCallId: newId(), ...describeCall(call, folder) });

  function start({ id, agent }: Source, call: ToolCall): ToolCall {
    message = undefined;
    open.add({ id, agent, call });
    send({ sessionUpdate: "tool_call", ...call });
    return call;
  }

  function showCall(event: Extract<TranscriptEvent, { type: `tool_${string}` }>): void {
    const known = find(event, event.type === "tool_call" ? "pending" : "in_progress");
    if (!known) {
      if (event.type === "tool_call")
        start(event, { ...newCall({ ...event, arguments: parseArguments(event.arguments) }), status: "in_progress" });
      return;
    }
    const { toolCallId } = known.call;
    if (event.type === "tool_call") {
      known.call = { ...known.call, status: "in_progress" };
      update({ toolCallId, status: "in_progress" });
    } else if (event.type === "tool_progress") update({ toolCallId, content: textContent(event.tail) });
    else {
      open.delete(known);
      const content = event.diff ? diffContent(event.diff, known.call) : textContent(event.output);
      update({ toolCallId, status: event.status === "ok" ? "completed" : "failed", content });
    }
  }

  function show(event: TranscriptEvent): void {
    if (event.type === "tool_call" || event.type === "tool_progress" || event.type === "tool_result") showCall(event);
    else if (event.type === "notice") say(event.text);
    // A sub-agent's answer arrives as the result of the call that asked for it.
    else if (event.agent) return;
    else if (event.type === "text_delta") stream("agent_message_chunk", event.text);
    else if (event.type === "reasoning_delta") stream("agent_thought_chunk", event.text);
    else if (event.type === "user_message" || event.type === "steer") whole("user_message_chunk", event.text);
    else if (event.type === "message") message = undefined;
    else if (event.type === "discard" && message) say("That reply broke off, and does not count.");
    else if (event.type === "paused") say("This turn waits for approval. See: agent pending");
    else if (event.type === "usage" && event.window)
      send({ sessionUpdate: "usage_update", used: event.usage.input + event.usage.output, size: event.window });
  }

  return {
    show,
    say,
    propose(request) {
      const call = newCall(request);
      const detail = request.isDiff ? diffContent(request.detail, call) : textContent(request.detail);
      const content = [...detail, ...textContent(request.reason)];
      return start(request, { ...call, title: request.title ?? call.title, status: "pending", content });
    },
    end() {
      for (const { id, call } of open)
        update({ toolCallId: call.toolCallId, status: id === undefined ? "completed" : "failed" });
      open.clear();
    },
  };
}
