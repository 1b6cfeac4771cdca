/** What the model is shown at this point of a turn, and how large that is. */

import leftOutNote from "../../prompts/notes/left-out.md?raw";
import summaryNote from "../../prompts/notes/summary.md?raw";
import { withShrinks } from "../context/history.ts";
import { toMessages } from "../context/messages.ts";
import { bytesOf, bytesOfTurns, densityOf } from "../context/size.ts";
import type { ImageRef } from "../core/entries.ts";
import type { Image, ModelRequest, ToolDefinition } from "../core/model.ts";
import { redact } from "../core/secrets.ts";
import { fill, fingerprint, paragraphs } from "../core/text.ts";
import type { Turn } from "./state.ts";

/** On these, a schema for the answer would stop the model from calling tools. */
const SCHEMA_EXCLUDES_TOOLS = ["ollama", "llamacpp", "lmstudio", "vllm", "groq", "cerebras", "mistral", "gemini"];

/** The tools as the model is told of them. */
export const toolDefinitions = ({ tools }: Turn): ToolDefinition[] =>
  tools.map(({ name, description, parameters }) => ({ name, description, parameters }));

const preface = ({ history, refused }: Turn): string =>
  paragraphs(
    history.summary && !refused.has("summary") && fill(summaryNote, { summary: history.summary.text }),
    history.leftOut && fill(leftOutNote),
  );

/** The next request. */
export function buildRequest(turn: Turn): ModelRequest {
  const { endpoint, model, refused, history } = turn;
  const loadImage = ({ blob, media_type }: ImageRef): Image | undefined => {
    const bytes = refused.has("images") ? undefined : turn.blobs.get(blob);
    return bytes && { mediaType: media_type, base64: bytes.toString("base64") };
  };
  const entries = history.turns.flatMap((earlier) => earlier.entries).concat(withShrinks(turn.entries));
  const takesSchema =
    !refused.has("schema") && !(turn.tools.length && SCHEMA_EXCLUDES_TOOLS.includes(endpoint.dialect));
  return {
    system: redact(turn.system, turn.secrets),
    messages: toMessages(
      entries,
      { model, protocol: endpoint.protocol, dialect: endpoint.dialect, loadImage },
      preface(turn),
    ),
    tools: toolDefinitions(turn),
    thinking: refused.has("thinking") ? undefined : turn.config.thinking,
    schema: takesSchema ? turn.options.schema : undefined,
    cacheKey: fingerprint(turn.files.folder),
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
export function measure(turn: Turn): RequestSize {
  const historyBytes = bytesOfTurns(turn.history.turns);
  const frame = turn.system + preface(turn) + JSON.stringify(toolDefinitions(turn));
  const fixedBytes = Buffer.byteLength(frame) + bytesOf(withShrinks(turn.entries));
  const density = densityOf([...turn.history.turns, turn], turn.model);
  const bytes = historyBytes + fixedBytes;
  return { historyBytes, fixedBytes, density, bytes, tokens: Math.ceil(bytes * density) };
}
