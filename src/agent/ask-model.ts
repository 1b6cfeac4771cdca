/** Gets the next reply of a turn into the log, asking again with less where the server refuses. */

import { ofKind, type ReplyPart } from "../core/entries.ts";
import type { Reply } from "../core/model.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { newId } from "../core/text.ts";
import type { Usage } from "../core/usage.ts";
import { compactIfDue } from "./compact.ts";
import { dropRefusedPart } from "./fallback.ts";
import { cannotFit, newFitter } from "./fit.ts";
import { buildRequest, measure } from "./request.ts";
import { type Listener, send } from "./send.ts";
import { type Turn, windowOf } from "./state.ts";
import { warnIfTruncated, windowFilledBy } from "./truncation.ts";

/** The reply, as it was recorded. With `textOnly`, it has no calls. */
export async function askModel(turn: Turn, textOnly = false): Promise<Reply> {
  const fitter = newFitter(turn);
  const stream = streamTo(turn);
  fitter.beforeSending(await compactIfDue(turn));
  for (;;) {
    const request = { ...buildRequest(turn), textOnly };
    try {
      const { reply, usage } = await send(turn, request, stream);
      const window = await windowFilledBy(turn, reply);
      if (
        window !== undefined &&
        turn.history.turns.length &&
        fitter.afterRejection({ limitTokens: window || undefined })
      ) {
        stream.onDiscard();
        continue;
      }
      fitter.commit();
      return record(
        turn,
        textOnly ? { ...reply, parts: reply.parts.filter(({ kind }) => kind !== "tool_call") } : reply,
        usage,
      );
    } catch (error) {
      if (turn.signal.aborted) stream.keepPartial();
      else stream.onDiscard();
      const diagnosis = diagnosisOf(error);
      if (diagnosis?.errorClass === "too_large") {
        if (!fitter.afterRejection(diagnosis)) throw cannotFit(diagnosis);
      } else if (!diagnosis || !dropRefusedPart(turn, request, diagnosis)) {
        throw error;
      }
    }
  }
}

/** Passes deltas to the front end, and remembers the text so that a stopped reply is not lost. */
function streamTo(turn: Turn): Listener & { keepPartial(): void } {
  let text = "";
  let isStreaming = false;
  return {
    onDelta(delta) {
      isStreaming = true;
      if (delta.type === "text_delta") text += delta.text;
      turn.emit(delta);
    },
    onDiscard() {
      if (isStreaming) turn.emit({ type: "discard" });
      [text, isStreaming] = ["", false];
    },
    keepPartial() {
      if (!text.trim()) return;
      turn.record({ kind: "assistant", text, phase: "commentary" });
      turn.emit({ type: "message", text, phase: "commentary" });
    },
  };
}

function record(turn: Turn, reply: Reply, usage: Usage): Reply {
  const { bytes } = measure(turn);
  const hasCalls = reply.parts.some(({ kind }) => kind === "tool_call");
  const parts = reply.parts.map((part): ReplyPart => {
    const stamped = part.native ? { ...part, model: turn.model, protocol: turn.endpoint.protocol } : part;
    if (stamped.kind === "assistant")
      return { ...stamped, phase: hasCalls ? "commentary" : (stamped.phase ?? "final_answer") };
    return stamped.kind === "tool_call"
      ? { ...stamped, id: stamped.id || newId(), arguments: stamped.arguments.trim() || "{}" }
      : stamped;
  });
  turn.record(...parts, { kind: "usage", model: turn.model, ...usage, bytes: reply.usage ? bytes : 0 });
  for (const { text, phase = "final_answer" } of ofKind(parts, "assistant"))
    if (text.trim()) turn.emit({ type: "message", text, phase });
  turn.emit({ type: "usage", model: turn.model, usage, window: windowOf(turn) });
  if (reply.usage) warnIfTruncated(turn, usage.input, bytes);
  return { ...reply, parts };
}
