/** Finds the turns that an undo takes back. */
import { type ExcludeEntry, type LoggedTurn, ofKind, type SummaryEntry } from "../../core/entries.ts";
import { summaryKey } from "../../core/summaries.ts";
import { logSize } from "../../store/log-reader.ts";
import { markersBackward, turnsSinceFreshStart } from "../../store/log-turns.ts";
import type { SessionFiles } from "../../store/paths.ts";

export interface Undoable extends LoggedTurn {
  files: SessionFiles;
  question: string;
  /** When it started; "" if the log does not say. */
  time: string;
  /** When it last changed a file, or else when it started. */
  lastActed: string;
  /** What the turns that stand or fall together share: a turn and its messages to sub-agents, or a broadcast. */
  cause: string;
  /** Takes it out of the context, with the summaries that tell of it. */
  marker: ExcludeEntry;
}

const changedFiles = ({ entries }: LoggedTurn): boolean => ofKind(entries, "file_change").length > 0;

/**
 * The session's last turn, or a later message straight to sub-agents that changed files, with all turns of the same cause.
 * Turns that changed one file by turns can only be undone together.
 * Those that changed files come last, so an undo that is cut short finds them again.
 */
export function findUndo(session: SessionFiles, subAgents: SessionFiles[]): Undoable[] {
  const [own] = undoableTurns(session);
  const since = own?.time ?? freshStartTime(session.log);
  const innerSince = (time: string): Undoable[] => subAgents.flatMap((files) => [...undoableTurns(files, time)]);
  const [sent] = innerSince(since)
    .filter(changedFiles)
    .sort((a, b) => b.lastActed.localeCompare(a.lastActed));
  const last = sent && sent.lastActed >= (own?.lastActed ?? "") ? sent : own;
  if (!last) return [];
  const candidates = [...innerSince(last.time.localeCompare(since) < 0 ? last.time : since), ...(own ? [own] : [])];
  const isLast = ({ id, files }: Undoable): boolean => id === last.id && files === last.files;
  const together = new Set([last]);
  // The loop also visits what it adds.
  for (const turn of together) {
    for (const other of candidates)
      if (!isLast(other) && (other.cause === turn.cause || buildsOn(other, turn))) together.add(other);
  }
  const others = [...together].slice(1);
  return [...others.filter((turn) => !changedFiles(turn)), ...others.filter(changedFiles), last];
}

/** True if a turn changed a file after another had changed it. */
const buildsOn = (turn: LoggedTurn, other: LoggedTurn): boolean =>
  ofKind(other.entries, "file_change").some(({ path, time }) =>
    ofKind(turn.entries, "file_change").some((later) => later.path === path && time && (later.time ?? "") > time),
  );

/** When the conversation last started afresh; "" if never. */
export function freshStartTime(log: string): string {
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
    const lastActed = ofKind(entries, "file_change").at(-1)?.time ?? time;
    if (lastActed < since) return;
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
      yield { id, entries, files, question, time, lastActed, cause: sender ?? id, marker };
    }
    later.add(id);
  }
}
