/** What a session has cost. The usage records also know of its summaries, its sub-agents and turns in other processes. */
import { firstMessage } from "../commands/titles.ts";
import { localDay } from "../core/format.ts";
import { usageDays, usageOn } from "../store/ledger.ts";
import { logSize } from "../store/log-reader.ts";
import { type Paths, sessionFiles } from "../store/paths.ts";

/** A function that gives the session's cost so far, in USD. It reads the records of each past day only once. */
export function costMeter(paths: Paths, session: string): () => number {
  const { log } = sessionFiles(paths, session);
  const pastDays = new Map<string, number>();
  let firstDay: string | undefined;

  function costOn(day: string): number {
    const isOver = day < localDay(Date.now());
    let cost = 0;
    for (const record of usageOn(paths.state, day)) if (record.session === session) cost += record.cost ?? 0;
    if (isOver) pastDays.set(day, cost);
    return cost;
  }

  return () => {
    firstDay ??= localDay(Date.parse(firstMessage(log, 0, logSize(log))?.time ?? "") || 0);
    const from = firstDay;
    return usageDays(paths.state)
      .filter((day) => day >= from)
      .reduce((sum, day) => sum + (pastDays.get(day) ?? costOn(day)), 0);
  };
}
