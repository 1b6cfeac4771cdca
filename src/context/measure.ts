/** The words that open a request, its size, and the sizes at which room is made. */
import dateLine from "../../prompts/date.md?raw";
import leftOutNote from "../../prompts/notes/left-out.md?raw";
import summaryNote from "../../prompts/notes/summary.md?raw";
import { localDay } from "../core/format.ts";
import { fill, paragraphs } from "../core/text.ts";
import type { Capacity } from "./capacity.ts";
import type { ShownConversation } from "./conversation.ts";
import { bytesOfItems, isQuestionOf } from "./cuts.ts";
import { factLines } from "./facts.ts";
import type { WindowSettings } from "./settings.ts";
import { bytesOfEntry } from "./size.ts";
import type { View } from "./view.ts";

const TRIGGER_SHARE_OF_WINDOW = 0.7;
/** Sizes are estimates, so a little more is kept, to be sure that all of keep_tokens is. */
const KEEP_MARGIN = 1.08;

/** What the model is told of the part of the conversation that it is not shown. */
export const prefaceOf = ({ summary, start }: View): string =>
  paragraphs(
    summary && fill(summaryNote, { summary: summary.text + factLines(summary.facts) }),
    start && fill(leftOutNote, { facts: factLines(start.facts) }),
  );

/** The date is that of the first turn shown, so that the prompt does not change at midnight. */
export function systemPromptOf({ items }: View, { request }: WindowSettings): string {
  const first = items[0]?.step;
  const date = localDay(first?.kind === "user" ? first.time : undefined) || localDay(Date.now());
  return paragraphs(request.system, fill(dateLine, { date }));
}

/** Sizes in bytes. */
interface Thresholds {
  trigger: number;
  keep: number;
  /** A model that was chosen for one run has lowered the trigger, so what is done to make room holds for it alone. */
  isForOneRun: boolean;
}

export interface Measure {
  /** The system prompt and the tools. */
  promptBytes: number;
  bytesOf(view: View): number;
  /** The bytes that no step can free: the system prompt, the tools, the preface and the current question. */
  fixedBytesOf(view: View, current: string | undefined): number;
  thresholds(): Thresholds;
}

export function newMeasure(settings: WindowSettings, capacity: Capacity, shown: ShownConversation): Measure {
  const { request, triggerTokens, keepTokens, isStandingModel } = settings;
  const promptBytes = Buffer.byteLength(request.system + dateLine + JSON.stringify([request.tools, request.schema]));
  const openingBytes = (view: View): number => promptBytes + Buffer.byteLength(prefaceOf(view));
  return {
    promptBytes,
    bytesOf: (view) => openingBytes(view) + bytesOfItems(view.items),
    fixedBytesOf: (view, current) =>
      openingBytes(view) + bytesOfItems(view.items.filter((item) => isQuestionOf(current, item))),
    thresholds() {
      const density = capacity.density();
      const forWindow = (capacity.window() ?? Number.POSITIVE_INFINITY) * TRIGGER_SHARE_OF_WINDOW;
      const isLowered = forWindow < triggerTokens;
      const usual = Math.min(forWindow, triggerTokens) / density;
      // No step can free the question. A huge one must not leave so little room that a step is due in every round.
      const question = bytesOfEntry(shown.turn(shown.currentTurn() ?? "")?.entries[0]);
      const trigger = Math.max(usual, Math.min(question + usual * 0.75, forWindow / density));
      const keep = Math.min(
        (keepTokens * KEEP_MARGIN) / density,
        isLowered ? Math.max(0, usual - promptBytes) / 3 : usual / 2,
      );
      return { trigger, keep, isForOneRun: isLowered && !isStandingModel };
    },
  };
}
