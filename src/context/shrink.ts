/**
 * Shrinks the calls and results of the current turn.
 * The log keeps them whole; a `shrink` entry changes what is shown.
 */
import shrunk from "../../prompts/notes/shrunk.md?raw";
import { ofKind, type ToolCallEntry, type ToolResultEntry } from "../core/entries.ts";
import { formatBytes } from "../core/format.ts";
import { mapStrings, parseJson } from "../core/json.ts";
import { fill } from "../core/text.ts";
import { isShrinkable, withShrinks } from "./history.ts";
import { bytesOf } from "./size.ts";
import type { WindowState } from "./state.ts";

const SMALLEST_WORTH_SHRINKING = 400;

/** Turns the oldest large calls and results into pointers until enough bytes are freed. Returns the size of each. */
export function shrinkOldest(state: WindowState, bytesToFree: number): number[] {
  const sizes: number[] = [];
  let freed = 0;
  for (const [position, entry] of notYetShrunk(state)) {
    const size = bytesOf([entry]);
    if (freed >= bytesToFree || size < SMALLEST_WORTH_SHRINKING) continue;
    freed += size - shrink(state, position, entry);
    sizes.push(size);
  }
  return sizes;
}

/** Turns the results that the server has never accepted into pointers, so that they cannot fail later turns too. */
export function shrinkUnaccepted(state: WindowState): void {
  const unaccepted = state.entries.slice(state.entries.findLastIndex(({ kind }) => kind === "usage"));
  for (const [position, entry] of notYetShrunk(state)) if (unaccepted.includes(entry)) shrink(state, position, entry);
}

function notYetShrunk({ entries }: WindowState): [number, ToolCallEntry | ToolResultEntry][] {
  const done = new Set(ofKind(entries, "shrink").map(({ position }) => position));
  return [...withShrinks(entries).filter(isShrinkable).entries()].filter(([position]) => !done.has(position));
}

/** Returns the size of what takes the entry's place. */
function shrink(state: WindowState, position: number, entry: ToolCallEntry | ToolResultEntry): number {
  const removed = (text: string, saved = ""): string =>
    fill(shrunk, { size: formatBytes(Buffer.byteLength(text)), saved });
  const text =
    entry.kind === "tool_call"
      ? JSON.stringify(
          mapStrings(parseJson(entry.arguments) ?? {}, (value) => (value.length > 200 ? removed(value) : value)),
        )
      : removed(entry.output, ` ${state.saveOutput(entry.output)}`);
  state.record({ kind: "shrink", position, text });
  return text.length;
}
