/** Finds the turns that an undo takes back. */
import { type ExcludeEntry, type LoggedTurn, ofKind, type SummaryEntry } from "../../core/entries.ts";
import { summaryKey } from "../../core/summaries.ts";
import { logSize } from "../../store/log-reader.ts";
import { markersBackward, turnsSinceFreshStart } from "../../store/log-turns.ts";
import type { SessionFiles } from "../../store/paths.ts";

export interface Undoable extends LoggedTurn {
  files: SessionFiles;
  /** When it started; "" if the log does not say. */
  time: string;
  /** When it last changed a file, or else when it started. */
  lastActed: string;
  /** Turns with the same cause are undone together: a turn and its messages to sub-agents, or those of one broadcast. */
  cause: string;
  /** Takes it out of the context, with the summaries that tell of it. */
  marker: ExcludeEntry;
}

const hasChanges = ({ entries }: LoggedTurn): boolean => ofKind(entries, "file_change").length > 0;

/**
 * The session's last turn, or a later message straight to sub-agents that changed files, with all turns of the same cause.
 * A turn that changed a file after one of these had changed it must go too.
 * The turns that changed files come last in the list, so an undo that is cut short finds them again.
 */
export function findUndo(session: SessionFiles, subAgents: SessionFiles[]): Undoable[] {
  const [own] = undoableTurns(session);
  const since = own?.time ?? freshStartTime(session.log);
  const innerSince = (time: string): Undoable[] => subAgents.flatMap((files) => [...undoableTurns(files, time)]);
  const [sent] = innerSince(since)
    .filter(hasChanges)
    .sort((a, b) => b.lastActed.localeCompare(a.lastActed));
  const last = sent && sent.lastActed >= (own?.lastActed ?? "") ? sent : own;
  if (!last) return [];
  const candidates = [...innerSince([last.time, since].sort()[0] ?? ""), ...(own ? [own] : [])];
  const isLast = ({ id, files }: Undoable): boolean => id === last.id && files === last.files;
  const together = new Set([last]);
  // The loop also visits what it adds.
  for (const turn of together) {
    for (const other of candidates)
      if (!isLast(other) && (other.cause === turn.cause || buildsOn(other, turn))) together.add(other);
  }
  const others = [...together].slice(1);
  return [...others.filter((turn) => !hasChanges(turn)), ...others.filter(hasChanges), last];
}

/** True if a turn changed a file after another had changed it. */
function buildsOn(turn: LoggedTurn, other: LoggedTurn): boolean {
  const lastChanged = new Map(ofKind(turn.entries, "file_change").map(({ path, time = "" }) => [path, time]));
  return ofKind(other.entries, "file_change").some(({ path, time }) => time && (lastChanged.get(path) ?? "") > time);
}

/** When the conversation last started afresh; "" if never. */
export function freshStartTime(log: string): string {
  for (const { entry } of markersBackward(log, logSize(log))) if (entry.kind === "new") return entry.time ?? "";
  return "";
}

/** True if a summary covers any of a turn, or its writer saw the turn. `later` has the ids of the turns after it. */
function tellsOf({ before, round, through }: SummaryEntry, turn: string, later: Set<string>): boolean {
  const wasSeen = through !== undefined && (through === turn || later.has(through));
  return wasSeen || !before || later.has(before) || (before === turn && Boolean(round));
}

/** The turns that are not undone, newest first, back to a time. */
function* undoableTurns(files: SessionFiles, since = ""): Generator<Undoable> {
  const later = new Set<string>();
  const takenBack = new Set<string>();
  const summaries: SummaryEntry[] = [];
  for (const { excluded, id, entries } of turnsSinceFreshStart(files.log)) {
    const { time = "", sender } = ofKind(entries, "user")[0] ?? {};
    const lastActed = ofKind(entries, "file_change").at(-1)?.time ?? time;
    if (lastActed < since) return;
    for (const entry of entries.toReversed()) {
      if (entry.kind === "exclude") for (const key of entry.summaries ?? []) takenBack.add(key);
      if (entry.kind === "summary" && !takenBack.delete(summaryKey(entry))) summaries.push(entry);
    }
    if (!excluded || excluded === "rejected" || (excluded === "quiet" && hasChanges({ id, entries }))) {
      // Each summary is written from the one before it, so all that are newer than one that tells of the turn go too.
      const oldest = summaries.findLastIndex((summary) => tellsOf(summary, id, later));
      const keys = summaries.slice(0, oldest + 1).map(summaryKey);
      const marker: ExcludeEntry = {
        kind: "exclude",
        turn: id,
        reason: "undo",
        summaries: keys.length ? keys : undefined,
      };
      yield { id, entries, files, time, lastActed, cause: sender ?? id, marker };
    }
    later.add(id);
  }
}
