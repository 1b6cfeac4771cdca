/** Estimates how much of a window things fill. Sizes are bytes; a density turns them into tokens. */
import type { Entry } from "../core/entries.ts";
import type { Round, Step } from "../core/rounds.ts";

/** What a protocol or a chat template puts around each part. */
const MESSAGE_OVERHEAD_BYTES = 32;
const CALL_OVERHEAD_BYTES = 80;
const IMAGE_BYTES = 5000;
/** Anything smaller is not much larger than a pointer to it. */
export const SMALLEST_WORTH_A_POINTER = 320;
/** Ordinary prose, the sparsest text that is usual. */
export const MOST_BYTES_PER_TOKEN = 4.5;

/** The bytes that the model is shown of an entry. */
export function bytesOfEntry(entry: Entry | undefined): number {
  switch (entry?.kind) {
    case "user":
    case "tool_result": {
      const text = entry.kind === "user" ? entry.text : entry.output;
      return Buffer.byteLength(text) + (entry.images?.length ?? 0) * IMAGE_BYTES + MESSAGE_OVERHEAD_BYTES;
    }
    case "reasoning":
      // Sealed reasoning is longer than the text that sums it up.
      return Math.max(Buffer.byteLength(entry.text), JSON.stringify(entry.native ?? "").length / 2);
    case "assistant":
    case "steer":
    case "note":
      return Buffer.byteLength(entry.text) + MESSAGE_OVERHEAD_BYTES;
    case "tool_call":
      return Buffer.byteLength(entry.arguments) + entry.name.length + CALL_OVERHEAD_BYTES;
    default:
      return 0;
  }
}

export const sumOf = <T>(list: readonly T[], size: (each: T) => number): number =>
  list.reduce((sum, each) => sum + size(each), 0);

export const bytesOfStep = (step: Step): number =>
  step.kind === "round"
    ? sumOf(step.parts, bytesOfEntry) + sumOf(step.calls, ({ result }) => bytesOfEntry(result))
    : bytesOfEntry(step);

/** The most that is left of a round once its tool output has become pointers. */
export const bytesBehindPointers = ({ parts, calls }: Round): number =>
  sumOf(parts, (part) => (part.kind === "assistant" ? bytesOfEntry(part) : 0)) +
  calls.length * 2 * SMALLEST_WORTH_A_POINTER;
