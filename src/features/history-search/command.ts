/** `history`: the last turns, or those that match. It takes no lock. */

import { countOption } from "../../config/options.ts";
import { dialogueLines } from "../../context/dialogue.ts";
import { type Entry, ofKind } from "../../core/entries.ts";
import { localTime } from "../../core/format.ts";
import { type ReadTurn, turnEnd, turnStart, turnsBackward } from "../../store/log-turns.ts";
import { sessionFiles, sessionNames } from "../../store/paths.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { fold, wordsOf } from "./fold.ts";
import { type Hit, type SearchedFiles, savedExcerpt, searchedText, searchLog } from "./search.ts";

export interface HistoryQuery {
  turns?: string | number;
  search?: string;
  /** Covers every session. */
  all?: boolean;
}

const SHOWN_TOOL_CHARACTERS = 200;
const SHOWN_SAVED_CHARACTERS = 300;

/** A turn, and its entries that match the search, oldest first. */
type FoundTurn = ReadTurn & { hits?: Hit[] };

interface Listed {
  session: string;
  /** "" if the log does not say. */
  time: string;
  turn: FoundTurn;
  isExcluded: boolean;
}

/** The newest turns that fit the query, oldest of them first. Those of all sessions come newest first. */
export async function showHistory(caller: Caller, { turns = 10, search, all }: HistoryQuery): Promise<Report> {
  const wanted = countOption("-n", turns);
  const current = await sessionOf(caller);
  const { paths } = caller.runtime;
  let listed: Listed[] = [];
  for (const session of all ? sessionNames(paths) : [current.name]) {
    const own = await newestTurns(caller, session, { search, wanted, after: listed[wanted - 1]?.time });
    listed = all ? [...listed, ...own].sort(newestFirst).slice(0, wanted) : own.reverse();
  }
  const words = search === undefined ? undefined : wordsOf(search);
  const rows = listed.map(({ session, time, turn: { id, entries, hits = [] }, isExcluded }) => {
    const saved = hits.flatMap((hit) => (hit.saved ? savedExcerpt(hit.saved, SHOWN_SAVED_CHARACTERS) : []));
    const lines = [
      `── ${localTime(time) || "no date"}${all ? ` in ${session}` : ""}${isExcluded ? " (left out of the context)" : ""}`,
      ...dialogueLines(entries, (entry) => shownLength(entry, words)),
      ...saved.map(({ path, line, text }) => `in ${path} line ${line}: ${text}`),
      ...(ofKind(entries, "new").length ? ["── a fresh context starts here"] : []),
    ];
    const data = { ...(all && { session }), id, time: time || undefined, entries, ...(saved.length ? { saved } : {}) };
    return { data, text: lines.join("\n") };
  });
  const none = search === undefined ? "There are no turns yet." : "No turn matches.";
  return { data: rows.map(({ data }) => data), text: rows.map(({ text }) => text).join("\n\n") || none };
}

const newestFirst = (a: Listed, b: Listed): number => (Date.parse(b.time) || 0) - (Date.parse(a.time) || 0);

/** A session's newest turns that match, newest first. Reading stops at one that began before `after`. */
async function newestTurns(
  { runtime, front }: Caller,
  session: string,
  { search, wanted, after = "" }: { search?: string; wanted: number; after?: string },
): Promise<Listed[]> {
  const files = sessionFiles(runtime.paths, session);
  const found: Listed[] = [];
  const excluded = new Set<string>();
  const turns = search === undefined ? turnsBackward(files.log) : matchingTurns(files, search, excluded, front.signal);
  for await (const turn of turns) {
    const time = ofKind(turn.entries, "user")[0]?.time ?? "";
    if (Date.parse(time) < Date.parse(after)) break;
    for (const marker of ofKind(turn.entries, "exclude")) excluded.add(marker.turn);
    if (turn.id && found.push({ session, time, turn, isExcluded: excluded.has(turn.id) }) === wanted) break;
  }
  return found;
}

/** Tool traffic is cut short, unless it is what was searched for. */
function shownLength(entry: Entry, words: string[] | undefined): number {
  if (entry.kind !== "tool_call" && entry.kind !== "tool_result") return Number.POSITIVE_INFINITY;
  const folded = words ? fold(searchedText(entry)?.text ?? "") : "";
  return words?.every((word) => folded.includes(word)) ? Number.POSITIVE_INFINITY : SHOWN_TOOL_CHARACTERS;
}

async function* matchingTurns(
  files: SearchedFiles,
  query: string,
  excluded: Set<string>,
  signal?: AbortSignal,
): AsyncGenerator<FoundTurn> {
  let shownFrom = Number.POSITIVE_INFINITY;
  for await (const hit of searchLog(files, query, { signal })) {
    if (hit.offset >= shownFrom) continue;
    const start = turnStart(files.log, hit);
    if (start && hit.undone.has(start.id)) excluded.add(start.id);
    shownFrom = start?.offset ?? 0;
    // The turn is given at once, so that the last one wanted ends the search. Its older matches are looked up here.
    const hits = [hit];
    for await (const older of searchLog(files, query, { signal, from: shownFrom, to: hit.offset })) hits.unshift(older);
    for (const turn of turnsBackward(files.log, { from: shownFrom, to: turnEnd(files.log, hit.offset) }))
      yield { ...turn, hits };
  }
}
