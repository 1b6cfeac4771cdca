/** Shows the events of one turn: what is finished goes to the scrollback, and the rest makes the live rows. */
import type { AgentEvent, TurnResult } from "../core/events.ts";
import { formatDuration } from "../core/format.ts";
import { inert, oneLine } from "../core/text.ts";
import { replyView } from "./reply-view.ts";
import type { Chat, TurnView } from "./state.ts";
import { type CallLine, callRow, printBlock, printCall, printNotice, tailRows } from "./transcript.ts";

interface Running extends CallLine {
  started: number;
  tail: string;
  /** The row of a call is printed early when a sub-agent's calls are to stand under it. */
  isAnnounced?: boolean;
}

/** A view for one turn, or for any other task that sends events. */
export function turnView(chat: Chat): TurnView {
  const reply = replyView(chat);
  const running = new Map<string, Running>();
  let thought: { text: string; recent: string; started: number } | undefined;

  function foldThought(): void {
    if (!thought) return;
    chat.lastThought = { text: thought.text.trim() };
    printBlock(
      chat,
      [chat.theme.dim(`∴ Thought for ${formatDuration(performance.now() - thought.started)} (Ctrl+O)`)],
      "activity",
    );
    thought = undefined;
  }

  function announceParents(): void {
    for (const call of running.values()) {
      if (call.agent || call.isAnnounced) continue;
      call.isAnnounced = true;
      printBlock(chat, [callRow(chat, call, chat.theme.accent("▸"), "")], "activity");
    }
  }

  function onToolEvent(event: Extract<AgentEvent, { type: `tool_${string}` }>): void {
    const key = `${event.agent} ${event.id}`;
    const call = running.get(key);
    if (event.type === "tool_call") running.set(key, { ...event, started: performance.now(), tail: "" });
    if (event.type === "tool_progress" && call) call.tail = event.tail;
    if (event.type !== "tool_result") return;
    running.delete(key);
    if (event.agent) announceParents();
    // A diff that was shown for approval stands just above.
    printCall(
      chat,
      call ?? { ...event, arguments: "" },
      chat.lastBlock === "approval" ? { ...event, diff: undefined } : event,
    );
    chat.lastOutput = { text: event.diff ?? event.output, file: event.file };
  }

  function finish({ status, text, error }: TurnResult): void {
    reply.settle("commentary");
    if (text) chat.lastAnswer = text;
    if (status === "interrupted") printNotice(chat, "Stopped.", "warning");
    else if (error) printNotice(chat, error.message, status === "limit_reached" ? "warning" : "bad");
  }

  function onOwnEvent(event: AgentEvent): void {
    if (event.type === "reasoning_delta") {
      thought ??= { text: "", recent: "", started: performance.now() };
      thought.text += event.text;
      thought.recent = (thought.recent + event.text).slice(-400);
      return;
    }
    foldThought();
    if (event.type === "text_delta") reply.add(event.text, event.phase);
    if (event.type === "message") reply.settle(event.phase);
    if (event.type === "discard" && reply.discard()) printNotice(chat, "That reply broke off.", "warning");
    if (event.type === "turn_start") [chat.status.model, chat.lastOutput] = [event.model, undefined];
    if (event.type === "usage")
      Object.assign(chat.status, { tokens: event.usage.input + event.usage.output, window: event.window });
    if (event.type === "result") finish(event);
  }

  return {
    onEvent(event) {
      if (event.type === "notice") printNotice(chat, event.text, event.topic === "warning" ? "warning" : "dim");
      else if (event.type === "tool_call" || event.type === "tool_progress" || event.type === "tool_result")
        onToolEvent(event);
      else if (!event.agent) onOwnEvent(event);
      chat.screen.update();
    },
    liveRows(spinner) {
      const { theme } = chat;
      const text = reply.liveRows();
      const calls = [...running.values()].flatMap((call) => [
        callRow(chat, call, spinner, `${Math.floor((performance.now() - call.started) / 1000)}s`),
        ...tailRows(chat, call.tail),
      ]);
      if (calls.length) return [...text, "", ...calls];
      const thinking =
        thought &&
        inert(oneLine(thought.recent.trim().split("\n").at(-1) ?? "", 400)).slice(-(chat.screen.width() - 14));
      return [...text, "", `${spinner} ${theme.dim(thought ? `Thinking: ${thinking}` : "Working · Esc stops")}`];
    },
  };
}
