/** The ways in which one step is shown otherwise than the log has it. Each returns a copy, and leaves the step as it is. */
import imageGone from "../../prompts/notes/image-gone.md?raw";
import type { ImageRef, ReplyPart, WithholdEntry } from "../core/entries.ts";
import type { Round, Step } from "../core/rounds.ts";
import { fill, paragraphs } from "../core/text.ts";
import { type ToolEntry, textOf, WITHHELD, withheld } from "./short-forms.ts";

/** Adds each result's instructions to its output, and to `shown`. This comes last, so that no pointer takes them. */
export function withInstructions(round: Round, shown: Set<string>): Round {
  const calls = round.calls.map((each) => {
    const { result } = each;
    if (!result?.instructions) return each;
    const texts = result.instructions.map(({ text }) => text);
    for (const text of texts) shown.add(text);
    return { ...each, result: { ...result, output: paragraphs(result.output, ...texts) } };
  });
  return { ...round, calls };
}

/** In a fork, paths to saved output are redirected to the fork's own copies. */
export function withPaths<T extends { text: string }>(entry: T, redirect: (text: string) => string): T {
  const text = redirect(entry.text);
  return text === entry.text ? entry : { ...entry, text };
}

export function roundWithPaths(round: Round, redirect: (text: string) => string): Round {
  const changed = mapRound(round, (entry) => {
    const field = entry.kind === "tool_call" ? "arguments" : "output";
    const shown = redirect(textOf(entry));
    return shown === textOf(entry) ? entry : { ...entry, [field]: shown };
  });
  return {
    ...changed,
    parts: changed.parts.map((part) => (part.kind === "assistant" ? withPaths(part, redirect) : part)),
  };
}

/** The round without the reasoning, and without the provider's own data, of each part that is not replayed. */
export function withReasoning(round: Round, isReplayed: (index: number) => boolean): Round {
  const parts = round.parts.flatMap((part, index): ReplyPart[] => {
    if (isReplayed(index)) return [part];
    return part.kind === "reasoning" ? [] : [part.native ? { ...part, native: undefined } : part];
  });
  return { ...round, parts };
}

/** The round with each call and result changed. `change` also gets the tool's name. */
export function mapRound(round: Round, change: <T extends ToolEntry>(entry: T, tool: string) => T): Round {
  const calls = round.calls.map((each) => ({
    ...each,
    call: change(each.call, each.call.name),
    result: each.result && change(each.result, each.call.name),
  }));
  let next = 0;
  const parts = round.parts.map((part) => (part.kind === "tool_call" ? (calls[next++]?.call ?? part) : part));
  return { ...round, parts, calls };
}

/** The step without these images, and with a note in the place of each of these parts. */
export function withholding(step: Step, blobs: string[], parts: NonNullable<WithholdEntry["parts"]>): Step {
  const without = <T extends { images?: ImageRef[] }>(entry: T, text: string): [T, string] => {
    const images = entry.images?.filter(({ blob }) => !blobs.includes(blob));
    return [{ ...entry, images }, paragraphs(text, images?.length !== entry.images?.length && fill(imageGone))];
  };
  if (step.kind === "note") return step;
  if (step.kind === "steer") return parts.includes("words") ? { ...step, text: WITHHELD } : step;
  if (step.kind === "user") {
    const [entry, text] = without(step, parts.includes("words") ? WITHHELD : step.text);
    return { ...entry, text };
  }
  const round = mapRound(step, (entry) => {
    if (parts.includes(entry.kind === "tool_call" ? "arguments" : "results")) return withheld(entry);
    if (entry.kind === "tool_call") return entry;
    const [rest, output] = without(entry as typeof entry & { images?: ImageRef[] }, entry.output);
    return { ...rest, output };
  });
  const isSaid = (part: ReplyPart): boolean => part.kind === "assistant";
  if (step.calls.length)
    return parts.includes("commentary") ? { ...round, parts: round.parts.filter((part) => !isSaid(part)) } : round;
  return parts.includes("words") ? { ...round, parts: [{ kind: "assistant", text: WITHHELD }] } : round;
}
