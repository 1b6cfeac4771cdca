/** Gets the next reply of a turn into the log, asking again with less where the server refuses. */

import callAsText from "../../prompts/notes/call-as-text.md?raw";
import emptyReply from "../../prompts/notes/empty-reply.md?raw";
import { ofKind, type ReplyPart } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { ModelRequest, Reply } from "../core/model.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { fill, newId } from "../core/text.ts";
import type { Usage } from "../core/usage.ts";
import { refusesTools } from "../providers/diagnose.ts";
import type { TurnParts } from "./parts.ts";
import type { Recorder } from "./recorder.ts";
import { type DeltaListener, requestReply } from "./request-reply.ts";
import { warnIfTruncated, windowFilledBy } from "./truncation.ts";
import { hasCallAsText } from "./unparsed.ts";

/** A slip is a reply that is neither an answer nor a call. The model gets the `note`, and this many `chances` more. */
const SLIPS = {
  empty: {
    note: emptyReply,
    chances: 1,
    notice: "The model's reply was empty",
    remedy: "Ask again, or try another model.",
  },
  callAsText: {
    note: callAsText,
    chances: 2,
    notice: "The model wrote a tool call as text, which was not run",
    remedy:
      "Turn on the server's tool parser (llama.cpp: --jinja; vLLM: --tool-call-parser), try another model, or use --no-tools.",
  },
};
type Slip = (typeof SLIPS)[keyof typeof SLIPS];

/** The reply, as it was recorded. With `textOnly`, it has no calls. */
export async function askModel(turn: TurnParts, textOnly = false): Promise<Reply> {
  const { setup, window, recorder } = turn;
  const stream = streamTo(recorder);
  const slips: Slip[] = [];
  for (;;) {
    const request = { ...(await window.nextRequest()), textOnly };
    try {
      const { reply, usage } = await requestReply(turn, request, stream, window.isTrial());
      if (await canRetryWithLess(turn, reply)) {
        stream.onDiscard();
        continue;
      }
      const slip = slipIn(turn, request, reply);
      if (slip) {
        stream.onDiscard();
        recordReply(turn, { ...reply, parts: [] }, usage, window.accepted());
        slips.push(slip);
        correct(turn, slip, slips.filter((each) => each === slip).length);
        continue;
      }
      const parts = reply.parts.filter(({ kind }) => !textOnly || kind !== "tool_call");
      return recordReply(turn, { ...reply, parts }, usage, window.accepted());
    } catch (error) {
      if (setup.signal.aborted) stream.keepPartial();
      else stream.onDiscard();
      const diagnosis = diagnosisOf(error);
      if (!diagnosis || refusesTools(diagnosis) || !window.refused(diagnosis)) throw error;
    }
  }
}

function slipIn({ recorder }: TurnParts, request: ModelRequest, reply: Reply): Slip | undefined {
  if (request.textOnly || !request.tools.length) return undefined;
  if (reply.stop !== "done" || ofKind(reply.parts, "tool_call").length) return undefined;
  if (hasCallAsText(reply, request)) return SLIPS.callAsText;
  const isEmpty = !ofKind(reply.parts, "assistant").some(({ text }) => text.trim());
  return isEmpty && ofKind(recorder.entries(), "tool_result").length ? SLIPS.empty : undefined;
}

/** Tells the model of its slip, or ends the turn if it has been told often enough. */
function correct({ setup, recorder }: TurnParts, { note, chances, notice, remedy }: Slip, times: number): void {
  if (times > chances) throw new AgentError("failed", `${notice}, so there is no answer. ${remedy}`);
  setup.notify("retry", `${notice}, so it is asked again.`);
  recorder.record({ kind: "note", text: fill(note) });
}

/** True if a content filter or the end of the window stopped the reply, and the context window can send less. */
async function canRetryWithLess(turn: TurnParts, reply: Reply): Promise<boolean> {
  if (reply.stop === "refused")
    return turn.window.refused({ errorClass: "retry", detail: reply.refusal || "a filter" });
  const filled = await windowFilledBy(turn, reply);
  return filled !== undefined && turn.window.overflowed(filled || undefined, reply.usage?.input);
}

/** Passes deltas to the front end, and remembers the text so that a stopped reply is not lost. */
function streamTo(recorder: Recorder): DeltaListener & { keepPartial(): void } {
  let text = "";
  let isStreaming = false;
  return {
    onDelta(delta) {
      isStreaming = true;
      if (delta.type === "text_delta") text += delta.text;
      recorder.emit(delta);
    },
    onDiscard() {
      if (isStreaming) recorder.emit({ type: "discard" });
      [text, isStreaming] = ["", false];
    },
    keepPartial() {
      if (!text.trim()) return;
      recorder.record({ kind: "assistant", text, phase: "commentary" });
      recorder.emit({ type: "message", text, phase: "commentary" });
    },
  };
}

function recordReply({ setup, window, recorder }: TurnParts, reply: Reply, usage: Usage, bytes: number): Reply {
  const hasCalls = reply.parts.some(({ kind }) => kind === "tool_call");
  const parts = reply.parts.map((part): ReplyPart => {
    const stamped = part.native ? { ...part, model: setup.model, protocol: setup.endpoint.protocol } : part;
    if (stamped.kind === "assistant")
      return { ...stamped, phase: hasCalls ? "commentary" : (stamped.phase ?? "final_answer") };
    return stamped.kind === "tool_call"
      ? { ...stamped, id: stamped.id || newId(), arguments: stamped.arguments.trim() || "{}" }
      : stamped;
  });
  recorder.record(...parts, {
    kind: "usage",
    model: setup.model,
    ...usage,
    bytes: reply.usage ? bytes : 0,
    refused: reply.stop === "refused" || undefined,
  });
  for (const { text, phase = "final_answer" } of ofKind(parts, "assistant"))
    if (text.trim()) recorder.emit({ type: "message", text, phase });
  recorder.emit({ type: "usage", model: setup.model, usage, window: window.windowTokens() });
  if (reply.usage) warnIfTruncated(setup, usage.input, bytes);
  return { ...reply, parts };
}
