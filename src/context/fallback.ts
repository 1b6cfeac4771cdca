/** What to do without, when a server refuses a part of a request that the turn can spare. */
import { ofKind } from "../core/entries.ts";
import type { ModelRequest } from "../core/model.ts";
import type { Diagnosis } from "../core/provider-error.ts";
import type { WindowState } from "./state.ts";

/** Takes out the optional part of a request that the server complains of, and says whether there was one. */
export function dropRefusedPart(state: WindowState, request: ModelRequest, { errorClass, detail }: Diagnosis): boolean {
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
    state.record({ kind: "forget_reasoning" });
    return true;
  }
  const hasImages = request.messages.some((message) =>
    message.role === "tool"
      ? message.results.some(({ images }) => images.length)
      : message.role === "user" && message.images.length,
  );
  // An answer to a question about a picture that the model never saw would be a wrong answer.
  const asksAboutImage = ofKind(state.entries, "user")[0]?.images !== undefined;
  const candidates = [
    ["images", hasImages && !asksAboutImage && /image|vision|multimodal/i.test(detail)],
    ["schema", request.schema && /response_format|schema|output_config|\bformat\b|grammar/i.test(detail)],
    ["thinking", request.thinking && /think|reason|effort/i.test(detail)],
  ] as const;
  const part = candidates.find(([name, isMeant]) => isMeant && !state.refused.has(name))?.[0];
  if (!part) return false;
  state.refused.add(part);
  if (part !== "schema")
    state.notify(
      "warning",
      `${state.model} does not take ${part === "images" ? part : "this thinking level"} (${detail}). Going on without.`,
    );
  return true;
}
