/** Maps a thinking level to the nearest one that a model takes. */
import type { Endpoint } from "../config/endpoint.ts";
import type { LevelsByModel } from "../config/quirks.ts";
import { THINKING_LEVELS, type ThinkingLevel } from "../core/thinking.ts";

type Levels = readonly ThinkingLevel[];

const span = (from: ThinkingLevel, to: ThinkingLevel): Levels =>
  THINKING_LEVELS.slice(THINKING_LEVELS.indexOf(from), THINKING_LEVELS.indexOf(to) + 1);
const orOff = (levels: Levels): Levels => ["off", ...levels];

/** An empty list means that the model takes no thinking level at all. */
const OFFERED: LevelsByModel = [
  [/gpt-oss|gemini-/, span("low", "high")],
  [/grok-4\.3/, orOff(span("low", "xhigh"))],
  [/grok-/, span("low", "xhigh")],
  [/claude-(fable|opus-5[.-][5-9]\b)/, span("low", "max")],
  [/claude-\w+-4[.-]6\b/, ["off", "low", "medium", "high", "max"]],
  [/claude-/, orOff(span("low", "max"))],
  [/gpt-[34]/, []],
  [/gpt-.*-pro/, span("medium", "xhigh")],
  [/gpt-(6\.[1-9]-sol|.*astra)/, span("low", "max")],
  [/gpt-(6|5\.[6-9])/, orOff(span("low", "max"))],
  [/gpt-5\.[2-5]/, orOff(span("low", "xhigh"))],
];

/**
 * The level nearest to the wanted one among those that the model takes. It is `off` only if that was wanted.
 * Of two levels that are equally near, the higher one wins, unless it is `max`.
 */
export function nearestLevel(
  wanted: ThinkingLevel | undefined,
  { quirks, model }: Endpoint,
): ThinkingLevel | undefined {
  if (!wanted) return undefined;
  const known = [...(quirks.levels ?? []), ...OFFERED].find(([pattern]) => pattern.test(model.toLowerCase()));
  const offered = known?.[1] ?? quirks.usualLevels ?? orOff(span("low", "high"));
  const distance = (level: ThinkingLevel): number =>
    Math.abs(THINKING_LEVELS.indexOf(level) - THINKING_LEVELS.indexOf(wanted) - (level === "max" ? -0.1 : 0.1));
  return offered.filter((level) => level !== "off" || wanted === "off").sort((a, b) => distance(a) - distance(b))[0];
}
