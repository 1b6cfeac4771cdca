/** Estimates how much of a window things fill. Sizes are bytes; a density turns them into tokens. */
import type { Entry, LoggedTurn } from "../core/entries.ts";

const MESSAGE_OVERHEAD_BYTES = 16;
const IMAGE_BYTES = 5000;
const USUAL_TOKENS_PER_BYTE = 1 / 3.5;
/** Ordinary prose, the sparsest text that is usual. */
export const MOST_BYTES_PER_TOKEN = 4.5;

function entryBytes(entry: Entry): number {
  switch (entry.kind) {
    case "user":
    case "tool_result": {
      const text = entry.kind === "user" ? entry.text : entry.output;
      return Buffer.byteLength(text) + (entry.images?.length ?? 0) * IMAGE_BYTES + MESSAGE_OVERHEAD_BYTES;
    }
    case "assistant":
    case "reasoning":
    case "note":
      return Buffer.byteLength(entry.text) + MESSAGE_OVERHEAD_BYTES;
    case "tool_call":
      return Buffer.byteLength(entry.arguments) + entry.name.length + 2 * MESSAGE_OVERHEAD_BYTES;
    default:
      return 0;
  }
}

/** The bytes that the model is shown of these entries. */
export const bytesOf = (entries: readonly Entry[]): number =>
  entries.reduce((sum, entry) => sum + entryBytes(entry), 0);

/** The bytes that the model is shown of these turns. */
export const bytesOfTurns = (turns: readonly LoggedTurn[]): number =>
  turns.reduce((sum, turn) => sum + bytesOf(turn.entries), 0);

/**
 * Tokens per byte, as the model last counted them in these turns.
 * A server that truncates counts too few, hence the floor.
 */
export function densityOf(turns: readonly LoggedTurn[], model: string): number {
  for (let index = turns.length - 1; index >= 0; index--) {
    const usage = turns[index]?.entries.findLast((entry) => entry.kind === "usage" && entry.model === model);
    if (usage?.kind === "usage" && usage.bytes > 0)
      return Math.min(1, Math.max(1 / MOST_BYTES_PER_TOKEN, usage.input / usage.bytes));
  }
  return USUAL_TOKENS_PER_BYTE;
}

/** The newest turns that together stay within a size. */
export function newestWithin<Turn extends LoggedTurn>(turns: readonly Turn[], bytes: number): Turn[] {
  let start = turns.length;
  for (let used = 0; start > 0; start--) {
    used += bytesOf(turns[start - 1]?.entries ?? []);
    if (used > bytes) break;
  }
  return turns.slice(start);
}
