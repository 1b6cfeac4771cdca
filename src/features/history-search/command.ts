/** `history`: the last turns, or those that match. It takes no lock. */

import { countOption } from "../../config/options.ts";
import { dialogueLines } from "../../context/dialogue.ts";
import { type Entry, ofKind } from "../../core/entries.ts";
import { localTime } from "../../core/format.ts";
import { type ReadTurn, turnEnd, turnStart, turnsBackward } from "../../store/log-turns.ts";
import { sessionFiles, sessionNames } from "../../store/paths.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { savedExcerpt } from "./excerpt.ts";
import { fold } from "./fold.ts";
import { type Hit, type Query, queryFor, type SearchedFiles, searchedText, searchLog } from "./search.ts";

interface HistoryOptions {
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
export async function showHistory(caller: Caller, { turns = 10, search, all }: HistoryOptions): Promise<Report> {
  const wanted = countOption("-n", turns);
  const current = await sessionOf(caller);
  const query = search === undefined ? undefined : queryFor(search);
  let listed: Listed[] = [];
  for (const session of all ? sessionNames(caller.runtime.paths) : [current.name]) {
    const own = await newestTurns(caller, session, { query, wanted, after: listed[wanted - 1]?.time });
    if (own.length) listed = all ? [...listed, ...own].sort(newestFirst).slice(0, wanted) : own.reverse();
  }
  const rows = listed.map((each) => describeTurn(each, query, all));
  const none = query ? "No turn matches." : "There are no turns yet.";
  return { data: rows.map(({ data }) => data), text: rows.map(({ text }) => text).join("\n\n") || none };
}

function describeTurn({ session, time, turn, isExcluded }: Listed, query?: Query, namesSession?: boolean): Report {
  const { id, entries, hits = [] } = turn;
  const saved = hits.flatMap((hit) => (hit.saved ? savedExcerpt(hit.saved, SHOWN_SAVED_CHARACTERS) : []));
  const where = namesSession ? ` in ${session}` : "";
  const lines = [
    `── ${localTime(time) || "no date"}, turn ${id}${where}${isExcluded ? " (left out of the context)" : ""}`,
    ...dialogueLines(entries, (entry) => shownLength(entry, query)),
    ...saved.map(({ path, line, text }) => `in ${path} line ${line}: ${text}`),
    ...(ofKind(entries, "new").length ? ["── a fresh start"] : []),
  ];
  return {
    data: {
      ...(namesSession && { session }),
      id,
      time: time || undefined,
      entries,
      ...(saved.length ? { saved } : {}),
    },
    text: lines.join("\n"),
  };
}

const newestFirst = (a: Listed, b: Listed): number => (Date.parse(b.time) || 0) - (Date.parse(a.time) || 0);

/** A session's newest turns that match, newest first. Reading stops at the first that is no newer than `after`. */
async function newestTurns(
  { runtime, front }: Caller,
  session: string,
  { query, wanted, after = "" }: { query?: Query; wanted: number; after?: string },
): Promise<Listed[]> {
  const files = sessionFiles(runtime.paths, session);
  const found: Listed[] = [];
  const excluded = new Set<string>();
  const turns = query ? matchingTurns(files, query, excluded, front.signal) : turnsBackward(files.log);
  for await (const turn of turns) {
    const time = ofKind(turn.entries, "user")[0]?.time ?? "";
    if (Date.parse(time) <= Date.parse(after)) break;
    for (const marker of ofKind(turn.entries, "exclude")) excluded.add(marker.turn);
    if (turn.id && found.push({ session, time, turn, isExcluded: excluded.has(turn.id) }) === wanted) break;
  }
  return found;
}

/** Tool traffic is cut short, unless it is what was searched for. */
function shownLength(entry: Entry, query?: Query): number {
  if (entry.kind !== "tool_call" && entry.kind !== "tool_result") return Number.POSITIVE_INFINITY;
  if (!query) return SHOWN_TOOL_CHARACTERS;
  const folded = fold(searchedText(entry)?.text ?? "");
  return [...query.keys()].every((word) => folded.includes(word)) ? Number.POSITIVE_INFINITY : SHOWN_TOOL_CHARACTERS;
}

/** Yields the turns with a match, newest first, and adds those that were undone to `excluded`. */
async function* matchingTurns(
  files: SearchedFiles,
  query: Query,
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
