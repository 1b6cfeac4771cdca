/** What the model is shown in the place of a call or a result that is not sent whole. */
import pointerNote from "../../prompts/notes/pointer.md?raw";
import withheldNote from "../../prompts/notes/withheld.md?raw";
import type { ToolCallEntry, ToolResultEntry } from "../core/entries.ts";
import { formatBytes } from "../core/format.ts";
import { mapStrings, parseArguments } from "../core/json.ts";
import { fill } from "../core/text.ts";

export type ToolEntry = ToolCallEntry | ToolResultEntry;

const KEPT_OF_AN_ARGUMENT = 80;
const SHARE_FOR_THE_START = 0.6;

export const textOf = (entry: ToolEntry): string => (entry.kind === "tool_call" ? entry.arguments : entry.output);

/** The entry with another text, and without its images. */
export const withText = <T extends ToolEntry>(entry: T, text: string): T =>
  entry.kind === "tool_call" ? { ...entry, arguments: text } : { ...entry, output: text, images: undefined };

const pointerTo = (path: string, text: string): string =>
  fill(pointerNote, { size: formatBytes(Buffer.byteLength(text)), path });

/** A call's arguments with each text changed. They stay JSON, which servers insist on. */
const mapArguments = (call: ToolCallEntry, change: (value: string) => string): string =>
  JSON.stringify(mapStrings(parseArguments(call.arguments) ?? {}, change));

/** The text that points to a copy of the entry at `path`. Of a result it keeps both ends, up to `keptBytes`. */
export function shortText(entry: ToolEntry, path: string, keptBytes = 0): string {
  if (entry.kind === "tool_call") {
    const short = mapArguments(entry, (value) => {
      const stub = `${value.slice(0, KEPT_OF_AN_ARGUMENT).toWellFormed()}${pointerTo(path, value)}`;
      return stub.length < value.length ? stub : value;
    });
    // Many small values, such as a long list, leave nothing to shorten one by one.
    const isStillLong = short.length > Math.max(1000, entry.arguments.length / 2);
    return isStillLong ? JSON.stringify({ removed: pointerTo(path, entry.arguments) }) : short;
  }
  const { output } = entry;
  const kept = Math.floor((Math.max(0, keptBytes) * output.length) / Math.max(1, Buffer.byteLength(output)));
  const head = Math.floor(kept * SHARE_FOR_THE_START);
  const middle = output.slice(head, output.length - (kept - head));
  return [output.slice(0, head), pointerTo(path, middle), output.slice(head + middle.length)]
    .filter(Boolean)
    .join("\n")
    .toWellFormed();
}

/** What stands for text that a server would not take. */
export const WITHHELD = fill(withheldNote);

export const withheld = <T extends ToolEntry>(entry: T): T =>
  entry.kind === "tool_call"
    ? withText(
        entry,
        mapArguments(entry, () => WITHHELD),
      )
    : { ...withText(entry, WITHHELD), instructions: undefined };
