/** Maps a thinking level to the nearest one that a model takes, in its provider's words. */
import type { Endpoint } from "../config/endpoint.ts";
import type { JsonObject } from "../core/json.ts";
import { THINKING_LEVELS, type ThinkingLevel } from "../core/thinking.ts";

type Levels = readonly ThinkingLevel[];

const span = (from: ThinkingLevel, to: ThinkingLevel): Levels =>
  THINKING_LEVELS.slice(THINKING_LEVELS.indexOf(from), THINKING_LEVELS.indexOf(to) + 1);
const orOff = (levels: Levels): Levels => ["off", ...levels];

/** Tried in order on "dialect/model". No levels means that the model takes no such field. */
const OFFERED: [RegExp, Levels][] = [
  [/^ollama\//, THINKING_LEVELS],
  [/^deepseek\/.*flash/, ["off", "low", "high", "max"]],
  [/^deepseek\//, ["off", "high", "max"]],
  [/^mistral\//, ["off", "high"]],
  [/^groq\/.*qwen/, orOff(span("low", "high"))],
  [/^(groq|cerebras|gemini)\/|gpt-oss|gemini-/, span("low", "high")],
  [/grok-4\.3/, orOff(span("low", "xhigh"))],
  [/^xai\/|grok-/, span("low", "xhigh")],
  [/claude-(fable|opus-5[.-][5-9]\b)/, span("low", "max")],
  [/claude-\w+-4[.-]6\b/, ["off", "low", "medium", "high", "max"]],
  [/claude-/, orOff(span("low", "max"))],
  [/gpt-[34]/, []],
  [/gpt-.*-pro/, span("medium", "xhigh")],
  [/gpt-(6\.[1-9]-sol|.*astra)/, span("low", "max")],
  [/gpt-(6|5\.[6-9])/, orOff(span("low", "max"))],
  [/gpt-5\.[2-5]/, orOff(span("low", "xhigh"))],
  [/^openrouter\//, span("off", "xhigh")],
];

/**
 * The offered level nearest to the wanted one.
 * Wanting any thinking never gives `off`; a tie goes up, except to `max`.
 */
function nearestLevel(wanted: ThinkingLevel, { dialect, model }: Endpoint): ThinkingLevel | undefined {
  const name = `${dialect}/${model}`.toLowerCase();
  const offered = OFFERED.find(([pattern]) => pattern.test(name))?.[1] ?? orOff(span("low", "high"));
  const distance = (level: ThinkingLevel): number =>
    Math.abs(THINKING_LEVELS.indexOf(level) - THINKING_LEVELS.indexOf(wanted) - (level === "max" ? -0.1 : 0.1));
  return offered.filter((level) => level !== "off" || wanted === "off").sort((a, b) => distance(a) - distance(b))[0];
}

/** The request fields for a level on the Chat Completions or the Responses protocol. */
export function effortFields(wanted: ThinkingLevel | undefined, endpoint: Endpoint): JsonObject {
  const level = wanted && nearestLevel(wanted, endpoint);
  if (!level) return {};
  const isOn = level !== "off";
  const effort = isOn ? level : "none";
  if (endpoint.dialect === "llamacpp" || endpoint.dialect === "vllm")
    return { chat_template_kwargs: { enable_thinking: isOn } };
  if (endpoint.protocol === "responses") return { reasoning: isOn ? { effort, summary: "auto" } : { effort } };
  if (endpoint.dialect === "openrouter") return { reasoning: { effort } };
  if (endpoint.dialect !== "deepseek") return { reasoning_effort: effort };
  return isOn ? { thinking: { type: "enabled" }, reasoning_effort: effort } : { thinking: { type: "disabled" } };
}

const BUDGETS: Partial<Record<ThinkingLevel, number>> = { minimal: 1024, low: 2048, medium: 8192 };
const ADAPTIVE = /claude-\w+-(4[.-][6-9]|[5-9])\b/;

/** The `thinking` field and the effort for a level on the Messages protocol. */
export function anthropicThinking(
  wanted: ThinkingLevel | undefined,
  endpoint: Endpoint,
  maxTokens: number,
): { thinking?: JsonObject; effort?: ThinkingLevel } {
  if (!wanted) return {};
  if (!ADAPTIVE.test(endpoint.model)) {
    const budget = Math.max(1024, Math.min(BUDGETS[wanted] ?? 16_384, Math.floor(maxTokens * 0.75)));
    const fits = wanted !== "off" && budget < maxTokens;
    return { thinking: fits ? { type: "enabled", budget_tokens: budget } : { type: "disabled" } };
  }
  const effort = nearestLevel(wanted, endpoint);
  if (effort !== "off") return { thinking: { type: "adaptive", display: "summarized" }, effort };
  if (/sonnet-5[.-][5-9]\b/.test(endpoint.model)) return { thinking: { type: "between_tools" }, effort: "low" };
  return { thinking: { type: "disabled" } };
}
