/** Closes what the log's last turn left open. No call is ever run again. */

import { type Entry, type LoggedTurn, ofKind } from "../core/entries.ts";
import { count } from "../core/format.ts";
import { lastRound, openCalls, standIns, unapproved } from "../core/rounds.ts";
import { removeDraft } from "../store/draft.ts";
import type { Log } from "../store/log.ts";
import { type ReadTurn, turnsBackward } from "../store/log-turns.ts";
import type { TurnParts } from "./parts.ts";
import { recoverSteering } from "./steering.ts";
import type { Setup } from "./types.ts";

const MOST_DAMAGE_NOTED = 10_000;
/** Only the last round can be open, so the end of a longer turn is enough. */
const LAST_ROUND_BYTES = 4 * 1024 * 1024;

/** The newest turn in a log, also if it is excluded. */
export function lastTurn(log: string, maxBytes?: number): ReadTurn | undefined {
  const [last] = turnsBackward(log, { maxBytes });
  return last;
}

/** As much of the conversation's last turn as a repair needs. */
export const turnToRepair = ({ files, options }: Setup): LoggedTurn | undefined =>
  options.history === false ? undefined : lastTurn(files.log, LAST_ROUND_BYTES);

/** The entries that close the last turn and note the damaged lines at these offsets. The person is told of both. */
export function repairsFor(
  last: LoggedTurn | undefined,
  damaged: number[],
  { files, notify }: Pick<Setup, "files" | "notify">,
): Entry[] {
  const round = lastRound(last?.entries ?? []);
  const entries: Entry[] = round?.pause ? unapproved(round) : standIns(round);
  if (round?.pause) notify("repair", "The calls that waited for approval were closed as not approved.");
  else if (entries.length)
    notify("repair", `The last turn was cut short. Marked ${count(entries.length, "call")} as not finished.`);
  if (damaged.length) {
    notify(
      "warning",
      `Skipped ${count(damaged.length, "damaged line")} in ${files.log} (from byte ${damaged.at(-1)}).`,
    );
    entries.push({ kind: "damage", offsets: damaged.slice(0, MOST_DAMAGE_NOTED) });
  }
  return entries;
}

/** Closes the last turn in the log, and tidies up after it. Call it under the lock, when that turn is surely over. */
export function repair(
  log: Pick<Log, "append" | "sync">,
  last: LoggedTurn | undefined,
  damaged: number[],
  setup: Pick<Setup, "files" | "notify">,
): void {
  const entries = last?.entries ?? [];
  if (openCalls(lastRound(entries)).length)
    for (const { path, after } of ofKind(entries, "file_change")) removeDraft(path, after);
  log.append(...repairsFor(last, damaged, setup));
  const recovered = last ? recoverSteering(setup.files, entries, log) : 0;
  if (recovered) setup.notify("repair", `Added ${count(recovered, "message")} that the last turn had not taken yet.`);
}

/** Repairs the log through a new turn's recorder, so that its context window sees the repairs too. */
export const repairLog = ({ setup, window, recorder }: TurnParts, last: LoggedTurn | undefined): void =>
  repair({ append: recorder.record, sync: recorder.sync }, last, window.damagedLines(), setup);
