/** Entries as plain lines, for a summary, a search result or a person. */
import type { Entry } from "../core/entries.ts";

/** Who said what in an entry; undefined for entries that hold no words of the conversation. */
export function spoken(entry: Entry): { who: string; text: string } | undefined {
  switch (entry.kind) {
    case "user":
      return { who: entry.origin && entry.origin !== "shell" ? entry.origin : "user", text: entry.text };
    case "steer":
      return { who: "user", text: entry.text };
    case "assistant":
    case "summary":
      return { who: entry.kind, text: entry.text };
    case "tool_call":
      return { who: "call", text: `${entry.name} ${entry.arguments}` };
    case "tool_result":
      return { who: "result", text: entry.output };
    default:
      return undefined;
  }
}

/** At most about `length` characters: the start and the end. */
export const bothEnds = (text: string, length: number): string =>
  text.length <= length
    ? text
    : `${text.slice(0, Math.ceil(length * 0.7))} […] ${text.slice(text.length - Math.floor(length * 0.3))}`.toWellFormed();

/** One "who: text" for each entry, cut to the length that `lengthFor` gives. */
export function dialogueLines(entries: readonly Entry[], lengthFor: (entry: Entry) => number): string[] {
  return entries.flatMap((entry) => {
    const said = spoken(entry);
    return said && lengthFor(entry) ? `${said.who}: ${bothEnds(said.text.trim(), lengthFor(entry))}` : [];
  });
}
