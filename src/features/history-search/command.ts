/** `history`: the last turns, or those that match. It takes no lock. */

import { countOption } from "../../config/validate.ts";
import { dialogueLines } from "../../context/transcript.ts";
import { type Entry, ofKind } from "../../core/entries.ts";
import { localTime } from "../../core/format.ts";
import { type ReadTurn, turnEnd, turnStart, turnsBackward } from "../../store/log-reader.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { searchLog } from "./search.ts";

export interface HistoryQuery {
  turns?: string | number;
  search?: string;
}

const SHOWN_TOOL_CHARACTERS = 200;

/** The newest turns that fit the query, oldest of them first. */
export async function showHistory(caller: Caller, { turns = 10, search }: HistoryQuery): Promise<Report> {
  const wanted = countOption("-n", turns);
  const { log } = (await sessionOf(caller)).files;
  const found: ReadTurn[] = [];
  const excluded = new Set<string>();
  for await (const turn of search === undefined
    ? turnsBackward(log)
    : matchingTurns(log, search, excluded, caller.front.signal)) {
    if (turn.id && found.push(turn) === wanted) break;
  }
  found.reverse();
  for (const { turn } of found.flatMap(({ entries }) => ofKind(entries, "exclude"))) excluded.add(turn);
  const data = found.map(({ id, entries }) => ({ id, time: ofKind(entries, "user")[0]?.time, entries }));
  const shown = data.map(({ id, time, entries }) => {
    const heading = `── ${localTime(time) || "no date"}${excluded.has(id) ? " (left out of the context)" : ""}`;
    const lines = dialogueLines(entries, (entry) => shownLength(entry, search));
    return [heading, ...lines, ...(ofKind(entries, "new").length ? ["── a fresh context starts here"] : [])].join("\n");
  });
  return { data, text: shown.join("\n\n") || (search === undefined ? "There are no turns yet." : "No turn matches.") };
}

/** Tool traffic is cut short, unless it is what was searched for. */
function shownLength(entry: Entry, search: string | undefined): number {
  const text = entry.kind === "tool_call" ? entry.arguments : entry.kind === "tool_result" ? entry.output : undefined;
  const isMatch = search
    ?.toLowerCase()
    .split(/\s+/)
    .every((word) => text?.toLowerCase().includes(word));
  return text === undefined || isMatch ? Number.POSITIVE_INFINITY : SHOWN_TOOL_CHARACTERS;
}

async function* matchingTurns(
  log: string,
  query: string,
  excluded: Set<string>,
  signal?: AbortSignal,
): AsyncGenerator<ReadTurn> {
  let shownFrom = Number.POSITIVE_INFINITY;
  for await (const hit of searchLog(log, query, { signal })) {
    if (hit.offset >= shownFrom) continue;
    const start = turnStart(log, hit);
    if (start && hit.undone.has(start.id)) excluded.add(start.id);
    shownFrom = start?.offset ?? 0;
    yield* turnsBackward(log, { from: shownFrom, to: turnEnd(log, hit.offset) });
  }
}
