/** What every request cost, across all sessions: one file a local day, one line a request. */
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { localDay } from "../core/format.ts";
import { asNumber, asString, isObject, parseJson } from "../core/json.ts";
import type { Usage } from "../core/usage.ts";
import { makePrivateFolder, namesIn, PRIVATE_FILE, storing } from "./files.ts";
import { appendLines } from "./log.ts";
import { blocksBackward } from "./log-reader.ts";

export interface UsageRecord extends Usage {
  model: string;
  session: string;
  agent?: string;
}

const ledgerFolder = (state: string): string => join(state, "usage");

/** Adds a request to today's file. It needs no lock, as each record is one appending write. */
export function recordUsage(state: string, record: UsageRecord): void {
  const folder = ledgerFolder(state);
  storing(folder, () => {
    makePrivateFolder(folder);
    const file = openSync(join(folder, `${localDay(Date.now())}.jsonl`), "a+", PRIVATE_FILE);
    try {
      appendLines(file, [{ time: new Date().toISOString(), ...record }]);
    } finally {
      closeSync(file);
    }
  });
}

/** The days that have records, oldest first. */
export const usageDays = (state: string): string[] =>
  namesIn(ledgerFolder(state)).flatMap((name) => /^(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name)?.[1] ?? []);

/** Yields a day's records, in no set order. Damaged lines are passed over. */
export function* usageOn(state: string, day: string): Generator<UsageRecord> {
  for (const { bytes } of blocksBackward(join(ledgerFolder(state), `${day}.jsonl`))) {
    for (const line of bytes.toString().split("\n")) {
      const record = line && parseJson(line);
      if (!isObject(record)) continue;
      yield {
        model: asString(record.model),
        session: asString(record.session),
        agent: asString(record.agent) || undefined,
        input: asNumber(record.input),
        cached: asNumber(record.cached),
        output: asNumber(record.output),
        cost: typeof record.cost === "number" ? record.cost : undefined,
      };
    }
  }
}
