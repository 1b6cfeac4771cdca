/** How each known server differs from a plain one. The code for a protocol reads this, and never a provider's name. */
import type { ThinkingLevel } from "../core/thinking.ts";

/** The thinking levels that models take. The first pattern that fits a model's name holds. */
export type LevelsByModel = [model: RegExp, levels: readonly ThinkingLevel[]][];

export interface Quirks {
  /** The header for the key, where it is not the protocol's own. */
  keyHeader?: "api-key" | "authorization";
  limitField?: "max_completion_tokens";
  /** It cuts replies short if it gets no output limit. A high limit is no cure, as it counts against the rate limit. */
  hasLowDefaultLimit?: boolean;
  takesCacheKey?: boolean;
  /** The ids of calls that it takes. */
  callIds?: RegExp;
  /** A message from the user must follow one from the assistant, calls and results aside. */
  alternatesRoles?: boolean;
  /** The first call of each reply must carry a signature. */
  signsCalls?: boolean;
  /** Each reply must carry `reasoning_content`, if only an empty one. */
  needsReasoningField?: boolean;
  /** It takes reasoning back only in encrypted form, and knows its items by their ids. */
  encryptsReasoning?: boolean;
  /** A schema for the answer would stop the model from calling tools. */
  schemaExcludesTools?: boolean;
  /** How thinking is asked for, where it is not the protocol's own way. */
  thinkingField?: "chat_template_kwargs" | "reasoning" | "thinking";
  /** The thinking levels that it takes. They win over what a model's name suggests. */
  levels?: LevelsByModel;
  /** The thinking levels to assume for a model of which nothing is known. */
  usualLevels?: readonly ThinkingLevel[];
  modelsPath?: string;
  /** It cuts a long request without an error, and tells the window only of a loaded model. */
  cutsSilently?: boolean;
}

const ANY = /^/;
const THREE_LEVELS: LevelsByModel = [[ANY, ["low", "medium", "high"]]];

/** By the name of the built-in provider. An unknown server has no quirks until it refuses something. */
export const QUIRKS: Record<string, Quirks> = {
  openai: { limitField: "max_completion_tokens", takesCacheKey: true, encryptsReasoning: true },
  azure: { limitField: "max_completion_tokens", takesCacheKey: true, encryptsReasoning: true, keyHeader: "api-key" },
  anthropic: { modelsPath: "/models?limit=1000" },
  openrouter: {
    limitField: "max_completion_tokens",
    thinkingField: "reasoning",
    usualLevels: ["off", "minimal", "low", "medium", "high", "xhigh"],
  },
  gemini: { signsCalls: true, schemaExcludesTools: true, levels: THREE_LEVELS },
  groq: {
    limitField: "max_completion_tokens",
    hasLowDefaultLimit: true,
    schemaExcludesTools: true,
    levels: [[/qwen/, ["off", "low", "medium", "high"]], ...THREE_LEVELS],
  },
  deepseek: {
    needsReasoningField: true,
    thinkingField: "thinking",
    levels: [
      [/flash/, ["off", "low", "high", "max"]],
      [ANY, ["off", "high", "max"]],
    ],
  },
  mistral: {
    callIds: /^[a-zA-Z0-9]{9}$/,
    alternatesRoles: true,
    hasLowDefaultLimit: true,
    schemaExcludesTools: true,
    levels: [[ANY, ["off", "high"]]],
  },
  xai: { takesCacheKey: true, usualLevels: ["low", "medium", "high", "xhigh"] },
  cerebras: { limitField: "max_completion_tokens", schemaExcludesTools: true, levels: THREE_LEVELS },
  ollama: {
    cutsSilently: true,
    schemaExcludesTools: true,
    levels: [[ANY, ["off", "minimal", "low", "medium", "high", "xhigh", "max"]]],
  },
  llamacpp: { schemaExcludesTools: true, thinkingField: "chat_template_kwargs" },
  lmstudio: { schemaExcludesTools: true },
  vllm: { schemaExcludesTools: true, thinkingField: "chat_template_kwargs" },
};
