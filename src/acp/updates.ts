/** Turns the events of one turn, live or replayed, into the protocol's updates. */
import type { SessionUpdate, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { ApprovalRequest } from "../core/events.ts";
import { parseArguments } from "../core/json.ts";
import type { TranscriptEvent } from "../core/replay.ts";
import { newId } from "../core/text.ts";
import { describeCall, diffContent, textContent } from "./calls.ts";

export interface Updates {
  show(event: TranscriptEvent): void;
  /** Shows words of our own, as a message apart from the model's. */
  say(text: string): void;
  /** Shows a call that waits for approval, and returns it as it was shown. */
  propose(request: ApprovalRequest): ToolCall;
  /** Shows the answer to a question that is about no call, such as that of /undo. No result will follow it. */
  settle(request: ApprovalRequest, isApproved: boolean): void;
  /** Sends again what a replay of the log lacks: the reply that is arriving, and the calls that have no result. */
  resend(): void;
  /** Marks the calls that got no result as failed. */
  end(): void;
}

interface Audience {
  folder: string;
  send(update: SessionUpdate): void;
  costSoFar?(): number;
}

type Speaker = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";
type EventOf<Type> = Extract<TranscriptEvent, { type: Type }>;
/** How events name a call. A model's ids may repeat, so the editor is given ids of our own. */
type Source = { id?: string; agent?: string };
type OpenCall = Source & { call: ToolCall };

export function newUpdates({ folder, send, costSoFar }: Audience): Updates {
  /** The message that the next chunk of the same speaker continues. */
  let message: { speaker: Speaker; messageId: string } | undefined;
  /** The chunks of the reply that is arriving. */
  let unlogged: SessionUpdate[] = [];
  const open = new Set<OpenCall>();

  function stream(speaker: Speaker, text: string): void {
    if (message?.speaker !== speaker) message = { speaker, messageId: newId() };
    const chunk: SessionUpdate = {
      sessionUpdate: speaker,
      messageId: message.messageId,
      content: { type: "text", text },
    };
    unlogged.push(chunk);
    send(chunk);
  }

  function sendWhole(speaker: Speaker, text: string): void {
    message = undefined;
    send({ sessionUpdate: speaker, messageId: newId(), content: { type: "text", text } });
  }

  // The blank lines are for editors that join all messages that follow each other.
  const say = (text: string): void => sendWhole("agent_message_chunk", `\n\n${text}\n\n`);

  const find = ({ id, agent }: Source, status: ToolCall["status"]): OpenCall | undefined =>
    [...open].find((each) => each.id === id && each.agent === agent && each.call.status === status);

  function start({ id, agent }: Source, call: ToolCall): ToolCall {
    message = undefined;
    open.add({ id, agent, call });
    send({ sessionUpdate: "tool_call", ...call });
    return call;
  }

  function update(known: OpenCall | undefined, change: Pick<ToolCall, "status" | "content">): void {
    if (!known) return;
    known.call = { ...known.call, ...change };
    if (change.status === "completed" || change.status === "failed") open.delete(known);
    const sent: ToolCallUpdate = { toolCallId: known.call.toolCallId, ...change };
    send({ sessionUpdate: "tool_call_update", ...sent });
  }

  function showCall(event: EventOf<"tool_call">): void {
    const proposed = find(event, "pending");
    if (proposed) update(proposed, { status: "in_progress" });
    else
      start(event, {
        ...describeCall({ ...event, arguments: parseArguments(event.arguments) }, folder),
        status: "in_progress",
      });
  }

  function showResult(event: EventOf<"tool_result">): void {
    const known = find(event, "in_progress");
    const content = known && event.diff ? diffContent(event.diff, known.call) : textContent(event.output);
    update(known, { status: event.status === "ok" ? "completed" : "failed", content });
  }

  function showUsage({ usage, window }: EventOf<"usage">): void {
    // The protocol has no way to report usage without the size of the window.
    if (!window) return;
    const amount = usage.cost === undefined ? undefined : costSoFar?.();
    const cost = amount === undefined ? undefined : { amount, currency: "USD" };
    send({ sessionUpdate: "usage_update", used: usage.input + usage.output, size: window, cost });
  }

  function show(event: TranscriptEvent): void {
    if (event.type === "tool_call") showCall(event);
    else if (event.type === "tool_progress") update(find(event, "in_progress"), { content: textContent(event.tail) });
    else if (event.type === "tool_result") showResult(event);
    else if (event.type === "notice") say(event.text);
    // A sub-agent's answer arrives as the result of the call that asked for it.
    else if (!event.agent) showOwn(event);
  }

  function showOwn(event: TranscriptEvent): void {
    // One of these two ends each request.
    if (event.type === "usage" || event.type === "discard") unlogged = [];
    if (event.type === "text_delta") stream("agent_message_chunk", event.text);
    else if (event.type === "reasoning_delta") stream("agent_thought_chunk", event.text);
    else if (event.type === "user_message" || event.type === "steer") sendWhole("user_message_chunk", event.text);
    else if (event.type === "message") message = undefined;
    else if (event.type === "discard" && message) say("That reply broke off, and does not count.");
    else if (event.type === "paused") say("This turn waits for approval. See: agent pending");
    else if (event.type === "usage") showUsage(event);
  }

  return {
    show,
    say,
    propose(request) {
      const call = describeCall(request, folder);
      const detail = request.isDiff ? diffContent(request.detail, call) : textContent(request.detail);
      const content = [...detail, ...textContent(request.reason)];
      return start(request, { ...call, title: request.title ?? call.title, status: "pending", content });
    },
    settle: (request, isApproved) => update(find(request, "pending"), { status: isApproved ? "completed" : "failed" }),
    resend() {
      for (const chunk of unlogged) send(chunk);
      for (const { call } of open) send({ sessionUpdate: "tool_call", ...call });
    },
    end() {
      for (const known of open) update(known, { status: "failed" });
    },
  };
}
