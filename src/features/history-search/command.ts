/** `history`: the last turns, or those that match. It takes no lock. */

import { countOption } from "../../config/validate.ts";
import { dialogueLines } from "../../context/dialogue.ts";
import { type Entry, ofKind } from "../../core/entries.ts";
import { localTime } from "../../core/format.ts";
import { type ReadTurn, turnEnd, turnStart, turnsBackward } from "../../store/log-reader.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { fold, wordsOf } from "./fold.ts";
import { type Hit, type SearchedFiles, savedExcerpt, searchedText, searchLog } from "./search.ts";

export interface HistoryQuery {
  turns?: string | number;
  search?: string;
}

const SHOWN_TOOL_CHARACTERS = 200;
const SHOWN_SAVED_CHARACTERS = 300;

/** A turn, and its entries that match the search, oldest first. */
type FoundTurn = ReadTurn & { hits?: Hit[] };

/** The newest turns that fit the query, oldest of them first. */
export async function showHistory(caller: Caller, { turns = 10, search }: HistoryQuery): Promise<Report> {
  const wanted = countOption("-n", turns);
  const { files } = await sessionOf(caller);
  const found: FoundTurn[] = [];
  const excluded = new Set<string>();
  for await (const turn of search === undefined
    ? turnsBackward(files.log)
    : matchingTurns(files, search, excluded, caller.front.signal)) {
    if (turn.id && found.push(turn) === wanted) break;
  }
  found.reverse();
  for (const { turn } of found.flatMap(({ entries }) => ofKind(entries, "exclude"))) excluded.add(turn);
  const data = found.map(({ id, entries, hits = [] }) => {
    const saved = hits.flatMap((hit) => (hit.saved ? savedExcerpt(hit.saved, SHOWN_SAVED_CHARACTERS) : []));
    return { id, time: ofKind(entries, "user")[0]?.time, entries, ...(saved.length ? { saved } : {}) };
  });
  const words = search === undefined ? undefined : wordsOf(search);
  const shown = data.map(({ id, time, entries, saved = [] }) => {
    const heading = `── ${localTime(time) || "no date"}${excluded.has(id) ? " (left out of the context)" : ""}`;
    const lines = [
      ...dialogueLines(entries, (entry) => shownLength(entry, words)),
      ...saved.map(({ path, line, text }) => `in ${path} line ${line}: ${text}`),
    ];
    return [heading, ...lines, ...(ofKind(entries, "new").length ? ["── a fresh context starts here"] : [])].join("\n");
  });
  return { data, text: shown.join("\n\n") || (search === undefined ? "There are no turns yet." : "No turn matches.") };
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
