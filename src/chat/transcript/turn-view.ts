/** Draws the events of live, followed and past turns. What is finished goes to the scrollback, and the rest to `show`. */
import type { TurnResult } from "../../core/events.ts";
import type { TranscriptEvent } from "../../core/replay.ts";
import { inert, oneLine } from "../../core/text.ts";
import type { Chat } from "../chat.ts";
import type { Activity, RunningCall } from "../state/state.ts";
import { forgetDelivered } from "../tasks/steering.ts";
import { callRow } from "./call-rows.ts";
import { noticeableTime } from "./call-summary.ts";
import { printBlock, printNotice, printPrompt, printRun } from "./print.ts";
import { printCall } from "./print-call.ts";
import { replyView } from "./reply-view.ts";

const RECENT_THOUGHT_CHARACTERS = 400;

type EventOf<Type> = Extract<TranscriptEvent, { type: Type }>;

export interface ViewOptions {
  /** Takes what is still going on. A turn from the log has no place in the live area. */
  show?(news: Partial<Activity>): void;
  /** Who sent a message, if not the person at this chat. */
  sourceOf?(message: EventOf<"user_message">): string | undefined;
}

/** A function that draws events one after another. */
export function turnView(chat: Chat, { show, sourceOf }: ViewOptions): (event: TranscriptEvent) => void {
  const reply = replyView(chat, (rows) => show?.({ reply: rows }));
  /** The row of a call is printed early when a sub-agent's calls are to stand under it. */
  let calls: (RunningCall & { isAnnounced?: boolean })[] = [];
  let thought: { text: string; recent: string; started: number } | undefined;

  function foldThought(): void {
    if (!thought) return;
    const text = thought.text.trim();
    chat.act.keepOutput({ label: "Reasoning", hint: inert(oneLine(text, 40)), text });
    const ms = performance.now() - thought.started;
    const took = noticeableTime(ms);
    if (took && chat.state.run.lookups.length) chat.act.thinkInRun(ms);
    else if (took) printBlock(chat, [chat.theme.dim(`∴ Thought for ${took} (Ctrl+O)`)], "activity");
    thought = undefined;
  }

  function announceParents(): void {
    for (const call of calls.filter(({ agent, isAnnounced }) => !agent && !isAnnounced))
      printBlock(chat, [callRow(chat, call, chat.theme.accent("▸"), "")], "activity");
    calls = calls.map((call) => ({ ...call, isAnnounced: true }));
  }

  function onToolEvent(event: EventOf<`tool_${string}`>): void {
    const call = calls.find(({ id, agent }) => id === event.id && agent === event.agent);
    if (event.type === "tool_call") calls = [...calls, { ...event, started: performance.now(), tail: "" }];
    if (event.type === "tool_progress")
      calls = calls.map((each) => (each === call ? { ...each, tail: event.tail } : each));
    if (event.type !== "tool_result") return;
    calls = calls.filter((each) => each !== call);
    if (event.agent) announceParents();
    printCall(chat, call ?? { ...event, arguments: "" }, event);
  }

  function finish({ status, text, error }: TurnResult): void {
    printRun(chat);
    reply.settle("commentary");
    if (text) chat.act.keepAnswer(text);
    if (status === "interrupted") printNotice(chat, "Stopped.", "warning");
    else if (error) printNotice(chat, error.message, status === "limit_reached" ? "warning" : "bad");
  }

  function onOwnEvent(event: TranscriptEvent): void {
    if (event.type === "reasoning_delta") {
      thought ??= { text: "", recent: "", started: performance.now() };
      thought.text += event.text;
      thought.recent = (thought.recent + event.text).slice(-RECENT_THOUGHT_CHARACTERS);
      return;
    }
    foldThought();
    switch (event.type) {
      case "user_message":
        calls = [];
        printPrompt(chat, event.text, sourceOf?.(event));
        break;
      case "steer":
        forgetDelivered(chat);
        printPrompt(chat, event.text);
        break;
      case "turn_start":
        chat.act.updateStatus({ model: event.model });
        break;
      case "text_delta":
        if (chat.state.run.lookups.length && event.text.trim()) printRun(chat);
        reply.add(event.text, event.phase);
        break;
      case "message":
        if (event.phase === "final_answer") chat.act.keepAnswer(event.text);
        reply.settle(event.phase);
        break;
      case "discard":
        if (reply.discard()) printNotice(chat, "That reply broke off.", "warning");
        break;
      case "usage":
        chat.act.updateStatus({
          tokens: event.usage.input + event.usage.output,
          window: event.window ?? chat.state.status.window,
        });
        break;
      case "result":
        finish(event);
        break;
      case "fresh_start":
        chat.act.updateStatus({ tokens: 0 });
        printNotice(chat, "A fresh start was made.");
        break;
      case "undone":
        printNotice(chat, "A turn was undone.");
        break;
      case "paused":
        printNotice(chat, "That turn waits for approval. /pending answers it.", "warning");
        break;
    }
  }

  return (event) => {
    const [callsBefore, thoughtBefore] = [calls, thought?.recent];
    if (event.type === "notice") printNotice(chat, event.text, event.topic === "warning" ? "warning" : "dim");
    else if (event.type === "tool_call" || event.type === "tool_progress" || event.type === "tool_result")
      onToolEvent(event);
    else if (!event.agent) onOwnEvent(event);
    // Most events are deltas of text, which change neither.
    if (calls !== callsBefore || thought?.recent !== thoughtBefore) show?.({ calls, thought: thought?.recent });
  };
}
