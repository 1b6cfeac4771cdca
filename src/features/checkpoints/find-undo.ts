/** Finds the turns that an undo takes back. */
import { type ExcludeEntry, type LoggedTurn, ofKind, type SummaryEntry } from "../../core/entries.ts";
import { summaryKey } from "../../core/summaries.ts";
import { logSize, markersBackward, turnsSinceFreshStart } from "../../store/log-reader.ts";
import type { SessionFiles } from "../../store/paths.ts";

export interface Undoable extends LoggedTurn {
  files: SessionFiles;
  question: string;
  /** When it started; "" if the log does not say. */
  time: string;
  /** What the turns that stand or fall together share: a turn and its messages to sub-agents, or a broadcast. */
  cause: string;
  /** Takes it out of the context, with the summaries that tell of it. */
  marker: ExcludeEntry;
}

const changedFiles = ({ entries }: LoggedTurn): boolean => ofKind(entries, "file_change").length > 0;

/**
 * The session's last turn, or a later message straight to sub-agents that changed files, with all turns of the same cause.
 * Those that changed files come last, so an undo that is cut short finds them again.
 */
export function findUndo(session: SessionFiles, subAgents: SessionFiles[]): Undoable[] {
  const [own] = undoableTurns(session);
  const since = own?.time ?? freshStartTime(session.log);
  const inner = subAgents.flatMap((files) => [...undoableTurns(files, since)]);
  const [sent] = inner.filter(changedFiles).sort((a, b) => b.time.localeCompare(a.time));
  const last = sent ?? own;
  if (!last) return [];
  const others = inner.filter((turn) => turn !== last && turn.cause === last.cause);
  return [...others.filter((turn) => !changedFiles(turn)), ...others.filter(changedFiles), last];
}

function freshStartTime(log: string): string {
  for (const { entry } of markersBackward(log, logSize(log))) if (entry.kind === "new") return entry.time ?? "";
  return "";
}

/** The turns that are not undone, newest first, back to a time. */
function* undoableTurns(files: SessionFiles, since = ""): Generator<Undoable> {
  const later = new Set<string>();
  const takenBack = new Set<string>();
  const summaries: SummaryEntry[] = [];
  for (const { excluded, id, entries } of turnsSinceFreshStart(files.log)) {
    const { text: question = "", time = "", sender } = ofKind(entries, "user")[0] ?? {};
    if (time < since) return;
    for (const entry of entries.toReversed()) {
      if (entry.kind === "exclude") for (const key of entry.summaries ?? []) takenBack.add(key);
      if (entry.kind === "summary" && !takenBack.delete(summaryKey(entry))) summaries.push(entry);
    }
    if (!excluded || excluded === "rejected" || (excluded === "quiet" && changedFiles({ id, entries }))) {
      const tellsOfIt = ({ before, round, through }: SummaryEntry): boolean =>
        !before || later.has(before) || through === id || (before === id && Boolean(round));
      const keys = summaries.filter(tellsOfIt).map(summaryKey);
      const marker: ExcludeEntry = {
        kind: "exclude",
        turn: id,
        reason: "undo",
        summaries: keys.length ? keys : undefined,
      };
      yield { id, entries, files, question, time, cause: sender ?? id, marker };
    }
    later.add(id);
  }
}
