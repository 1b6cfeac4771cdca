/** The ways in which one step is shown otherwise than the log has it. None changes the step that it is given. */
import imageGone from "../../prompts/notes/image-gone.md?raw";
import type { ImageRef, ReplyPart, WithholdEntry } from "../core/entries.ts";
import type { Round, Step } from "../core/rounds.ts";
import { fill, paragraphs } from "../core/text.ts";
import { type ToolEntry, textOf, WITHHELD, withheld } from "./short-forms.ts";

/** Adds each result's instructions to its output. This comes last, so that no pointer takes them. */
export function withInstructions(round: Round): Round {
  if (!round.calls.some(({ result }) => result?.instructions)) return round;
  const calls = round.calls.map((each) => {
    const { result } = each;
    if (!result?.instructions) return each;
    const texts = result.instructions.map(({ text }) => text);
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
  const parts = changed.parts.map((part) => (part.kind === "assistant" ? withPaths(part, redirect) : part));
  return parts.every((part, index) => part === changed.parts[index]) ? changed : { ...changed, parts };
}

/** The round without the reasoning, and without the provider's own data, of each part that is not replayed. */
export function withReasoning(round: Round, isReplayed: (index: number) => boolean): Round {
  if (!round.parts.some(({ kind, native }) => kind === "reasoning" || native)) return round;
  const parts = round.parts.flatMap((part, index): ReplyPart[] => {
    if (isReplayed(index)) return [part];
    return part.kind === "reasoning" ? [] : [part.native ? { ...part, native: undefined } : part];
  });
  return { ...round, parts };
}

/** The round with each call and result changed. `change` also gets the tool's name. */
export function mapRound(round: Round, change: <T extends ToolEntry>(entry: T, tool: string) => T): Round {
  const calls = round.calls.map((each) => {
    const call = change(each.call, each.call.name);
    const result = each.result && change(each.result, each.call.name);
    return call === each.call && result === each.result ? each : { ...each, call, result };
  });
  if (calls.every((each, index) => each === round.calls[index])) return round;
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
