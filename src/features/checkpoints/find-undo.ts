/** Finds the turn that an undo takes back. */
import type { ExcludeEntry, LoggedTurn, SummaryEntry } from "../../core/entries.ts";
import { summaryKey } from "../../core/summaries.ts";
import { turnsSinceFreshStart } from "../../store/log-reader.ts";

/** The newest turn that is not undone, and the marker that takes it out of the context with the summaries of it. */
export function findUndo(log: string): { turn: LoggedTurn; marker: ExcludeEntry } | undefined {
  const later = new Set<string>();
  const takenBack = new Set<string>();
  const summaries: SummaryEntry[] = [];
  for (const { excluded, ...turn } of turnsSinceFreshStart(log)) {
    for (const entry of turn.entries.toReversed()) {
      if (entry.kind === "exclude") for (const key of entry.summaries ?? []) takenBack.add(key);
      if (entry.kind === "summary" && !takenBack.delete(summaryKey(entry))) summaries.push(entry);
    }
    // A turn that a server rejected may have changed files before that.
    if (excluded && excluded !== "rejected") {
      later.add(turn.id);
      continue;
    }
    const tellsOfIt = ({ before, round, through }: SummaryEntry): boolean =>
      !before || later.has(before) || through === turn.id || (before === turn.id && Boolean(round));
    const keys = summaries.filter(tellsOfIt).map(summaryKey);
    return {
      turn,
      marker: { kind: "exclude", turn: turn.id, reason: "undo", summaries: keys.length ? keys : undefined },
    };
  }
  return undefined;
}
