/** Gets the next reply of a turn into the log, asking again with less where the server refuses. */

import { ofKind, type ReplyPart } from "../core/entries.ts";
import type { ModelRequest, Reply } from "../core/model.ts";
import { type Diagnosis, diagnosisOf } from "../core/provider-error.ts";
import { newId } from "../core/text.ts";
import type { Usage } from "../core/usage.ts";
import { compactIfDue } from "./compact.ts";
import { cannotFit, newFitter } from "./fit.ts";
import { buildRequest, measure } from "./request.ts";
import { type Listener, send } from "./send.ts";
import { type Turn, windowOf } from "./state.ts";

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

/** For a reply cut short by the window and not by the output limit: the window, or 0 if its size is unknown. */
async function windowFilledBy(turn: Turn, { stop, usage }: Reply): Promise<number | undefined> {
  if (stop === "window") return windowOf(turn) ?? 0;
  const known = windowOf(turn);
  if (stop === "done" && usage && usage.input + usage.output === known) return known;
  if (stop !== "length" || !usage || !turn.history.turns.length) return undefined;
  const { reportedWindow } = await import("../providers/models.ts");
  const window =
    known ??
    (await reportedWindow(turn.endpoint, { connections: await turn.runtime.connections(), signal: turn.signal }));
  return window && usage.input + usage.output >= window * 0.99 ? window : undefined;
}

/** Takes out the optional part of a request that the server complains of, and says whether there was one. */
function dropRefusedPart(turn: Turn, request: ModelRequest, { errorClass, detail }: Diagnosis): boolean {
  if (errorClass !== "bad_request" && errorClass !== "not_found") return false;
  const replays = request.messages.some(
    (message) => message.role === "assistant" && message.parts.some(({ native }) => native),
  );
  if (
    replays &&
    /signature|thinking.{0,3} block|bound to a different|encrypted|reasoning_(content|details)|of type 'reasoning'|'rs_/i.test(
      detail,
    )
  ) {
    turn.record({ kind: "forget_reasoning" });
    return true;
  }
  const hasImages = request.messages.some((message) =>
    message.role === "tool"
      ? message.results.some(({ images }) => images.length)
      : message.role === "user" && message.images.length,
  );
  // An answer to a question about a picture that the model never saw would be a wrong answer.
  const asksAboutImage = ofKind(turn.entries, "user")[0]?.images !== undefined;
  const candidates = [
    ["images", hasImages && !asksAboutImage && /image|vision|multimodal/i.test(detail)],
    ["schema", request.schema && /response_format|schema|output_config|\bformat\b|grammar/i.test(detail)],
    ["thinking", request.thinking && /think|reason|effort/i.test(detail)],
  ] as const;
  const part = candidates.find(([name, isMeant]) => isMeant && !turn.refused.has(name))?.[0];
  if (!part) return false;
  turn.refused.add(part);
  if (part !== "schema")
    turn.notify(
      "warning",
      `${turn.model} does not take ${part === "images" ? part : "this thinking level"} (${detail}). Going on without.`,
    );
  return true;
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

/** No text is sparser than this, so a count that is lower means that the server read only a part. */
const IMPLAUSIBLE_BYTES_PER_TOKEN = 10;
/** Less is enough to tell where the count stops just short of a usual window. */
const UNLIKELY_BYTES_PER_TOKEN = 6;
const SMALLEST_WINDOW = 512;

function warnIfTruncated({ fixedWindow, endpoint, notify }: Turn, tokensRead: number, bytesSent: number): void {
  const endsAtUsualWindow = tokensRead > 2 ** Math.ceil(Math.log2(tokensRead)) * 0.98;
  const isCut = fixedWindow
    ? tokensRead >= fixedWindow * 0.99 && tokensRead <= fixedWindow
    : tokensRead >= SMALLEST_WINDOW &&
      tokensRead < bytesSent / (endsAtUsualWindow ? UNLIKELY_BYTES_PER_TOKEN : IMPLAUSIBLE_BYTES_PER_TOKEN);
  if (!isCut) return;
  const remedy = fixedWindow
    ? "Send less, or give the server a larger window."
    : `Set providers.${endpoint.provider}.context_tokens to its window.`;
  notify("warning", `The server seems to have cut the request to ${tokensRead} tokens without saying so. ${remedy}`);
}
