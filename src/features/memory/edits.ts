/** The edits on a memory block. Nothing is ever cut: an edit that cannot be made is an error for the model. */
import { grouped } from "../../core/format.ts";
import { oneLine } from "../../core/text.ts";

export interface MemoryEdit {
  action: "add" | "replace" | "remove";
  text?: string;
  old?: string;
}

/** The size of a block, in code points. */
export const fillOf = (entries: readonly string[]): number =>
  entries.reduce((sum, entry) => sum + [...entry].length, 0);

/** An entry as it is stored: no blank lines, no space at the end of a line. */
export const tidyEntry = (text: string): string =>
  text
    .toWellFormed()
    .replaceAll("\0", "")
    .split(/\r\n?|[\n\u2028\u2029]/)
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join("\n")
    .trim();

/** The entries after an edit. */
export function editEntries(
  entries: readonly string[],
  { action, text = "", old = "" }: MemoryEdit,
  limit: number,
): string[] {
  if (action === "add" && old.trim()) throw new Error("add takes no old. To change an entry, use replace.");
  if (action === "remove" && text.trim() && text !== old)
    throw new Error("remove takes no text. Name the entry in old, or use replace.");
  const index = action === "add" ? entries.length : findEntry(entries, tidyEntry(old));
  if (action === "remove") return entries.toSpliced(index, 1);
  const entry = tidyEntry(text);
  if (!entry) throw new Error("text is empty. Give the entry, or use remove to delete one.");
  if (entries.some((other, place) => other === entry && place !== index))
    throw new Error("That entry is there already. Nothing needs adding.");
  const result = entries.toSpliced(index, 1, entry);
  const fill = fillOf(result);
  if (fill <= limit || fill <= fillOf(entries)) return result;
  throw new Error(
    `The block would have ${grouped(fill)} characters, and its limit is ${grouped(limit)}. Shorten this, or first replace or remove other entries.`,
  );
}

function findEntry(entries: readonly string[], old: string): number {
  if (!old) throw new Error("old is empty. Give a few words from the entry.");
  const matches = [...new Set(entries.filter((entry) => entry.includes(old)))];
  // An entry that is a part of another could otherwise never be named.
  const chosen = matches.length === 1 ? matches[0] : matches.find((entry) => entry === old);
  if (chosen !== undefined) return entries.indexOf(chosen);
  const list = (some: readonly string[]): string =>
    some.map((entry) => JSON.stringify(oneLine(entry, 80))).join(", ") || "none";
  if (matches.length)
    throw new Error(`Several entries contain old: ${list(matches)}. Give more of the one that you mean.`);
  throw new Error(`No entry contains old. Copy words from one of these: ${list(entries)}.`);
}
