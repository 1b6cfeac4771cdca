/** What the model is shown at this point of a turn, and how large that is. */

import leftOutNote from "../../prompts/notes/left-out.md?raw";
import summaryNote from "../../prompts/notes/summary.md?raw";
import type { ImageRef } from "../core/entries.ts";
import type { Image, ModelRequest } from "../core/model.ts";
import { fill, paragraphs } from "../core/text.ts";
import { withShrinks } from "./history.ts";
import { toMessages } from "./messages.ts";
import { bytesOf, bytesOfTurns, densityOf } from "./size.ts";
import type { WindowState } from "./state.ts";

/** On these, a schema for the answer would stop the model from calling tools. */
const SCHEMA_EXCLUDES_TOOLS = ["ollama", "llamacpp", "lmstudio", "vllm", "groq", "cerebras", "mistral", "gemini"];

const preface = ({ history, refused }: WindowState): string =>
  paragraphs(
    history.summary && !refused.has("summary") && fill(summaryNote, { summary: history.summary.text }),
    history.leftOut && fill(leftOutNote),
  );

/** The next request. */
export function buildRequest(state: WindowState): ModelRequest {
  const { endpoint, model, refused, history } = state;
  const loadImage = (image: ImageRef): Image | undefined =>
    refused.has("images") ? undefined : state.loadImage(image);
  const entries = history.turns.flatMap((earlier) => earlier.entries).concat(withShrinks(state.entries));
  const takesSchema =
    !refused.has("schema") && !(state.tools.length && SCHEMA_EXCLUDES_TOOLS.includes(endpoint.dialect));
  return {
    system: state.system,
    messages: toMessages(
      entries,
      { model, protocol: endpoint.protocol, dialect: endpoint.dialect, loadImage },
      preface(state),
    ),
    tools: state.tools,
    thinking: refused.has("thinking") ? undefined : state.thinking,
    schema: takesSchema ? state.schema : undefined,
    cacheKey: state.cacheKey,
  };
}

export interface RequestSize {
  historyBytes: number;
  /** The prompt, the tools, the summary and the current turn. */
  fixedBytes: number;
  density: number;
  bytes: number;
  tokens: number;
}

/** The estimated size of the next request. */
export function measure(state: WindowState): RequestSize {
  const historyBytes = bytesOfTurns(state.history.turns);
  const overhead = state.system + preface(state) + JSON.stringify(state.tools);
  const fixedBytes = Buffer.byteLength(overhead) + bytesOf(withShrinks(state.entries));
  const density = densityOf([...state.history.turns, { id: state.currentTurn, entries: state.entries }], state.model);
  const bytes = historyBytes + fixedBytes;
  return { historyBytes, fixedBytes, density, bytes, tokens: Math.ceil(bytes * density) };
}
