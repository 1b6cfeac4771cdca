/** What undo and redo both tell the person. */
import { asWritten } from "../../core/as-written.ts";
import { type LoggedTurn, ofKind } from "../../core/entries.ts";
import { oneLine } from "../../core/text.ts";
import type { Report } from "../../turn/caller.ts";
import type { Restoration } from "./restore.ts";

export type Action = "undo" | "redo";

const MOST_LISTED = 20;
const LISTED_OF_MANY = 10;

/** The start of a turn's message, in quotes. */
export function titleOf({ entries }: LoggedTurn): string {
  const [message] = ofKind(entries, "user");
  return `"${oneLine(message ? asWritten(message) : "", 60)}"`;
}

export const refusal = (text: string): Report => ({ data: null, text, isFault: true });

export const hasFailed = (restored: Restoration[]): boolean => restored.some((each) => each.hasFailed);

/** A line for each file. Of a long list, only the first files that were put back are named, but all that were not. */
function fileLines(restored: Restoration[]): string[] {
  const done = restored.filter(({ fault }) => !fault);
  const counted = new Set(done.length > MOST_LISTED ? done.slice(LISTED_OF_MANY) : []);
  const lines = restored.filter((each) => !counted.has(each)).map(({ text }) => text);
  return counted.size ? [...lines, `… and ${counted.size} more files were restored or removed.`] : lines;
}

/** Lists what became of the files, and then the remarks. If a file could not be written, it says what to do. */
export function outcomeOf(action: Action, turn: LoggedTurn, restored: Restoration[], remarks: string[] = []): Report {
  const data = { turn: turn.id, files: restored.map(({ path, fault }) => ({ path, restored: !fault, fault })) };
  const lines = [...fileLines(restored), ...remarks];
  if (hasFailed(restored)) {
    const remedy = `Free some space or make the files writable, and ${action} again.`;
    return { data, text: [...lines, `${titleOf(turn)} is not ${action}ne yet. ${remedy}`].join("\n"), isFault: true };
  }
  const heading = `${action === "undo" ? "Undid" : "Redid"} ${titleOf(turn)}.`.replace(/([.!?]")\.$/, "$1");
  return { data, text: [heading, ...lines].join("\n"), changesContext: true };
}
