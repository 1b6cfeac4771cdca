import { join } from "node:path";
import { localDay } from "../core/format.ts";
import { asNumber, asString } from "../core/json.ts";
import type { Usage } from "../core/usage.ts";
import { namesIn } from "./files.ts";
import { appendToFile } from "./log.ts";
import { objectsBackward } from "./log-reader.ts";

export interface UsageRecord extends Usage {
  model: string;
  session: string;
  agent?: string;
}

const ledgerFolder = (state: string): string => join(state, "usage");

/** Adds a request to today's file. */
export const recordUsage = (state: string, record: UsageRecord): void =>
  appendToFile(join(ledgerFolder(state), `${localDay(Date.now())}.jsonl`), {
    time: new Date().toISOString(),
    ...record,
  });

/** The days that have records, oldest first. */
export const usageDays = (state: string): string[] =>
  namesIn(ledgerFolder(state)).flatMap((name) => /^(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name)?.[1] ?? []);

/** Yields a day's records, in no set order. Damaged lines are passed over. */
export function* usageOn(state: string, day: string): Generator<UsageRecord> {
  for (const { value } of objectsBackward(join(ledgerFolder(state), `${day}.jsonl`))) {
    yield {
      model: asString(value.model),
      session: asString(value.session),
      agent: asString(value.agent) || undefined,
      input: asNumber(value.input),
      cached: asNumber(value.cached),
      output: asNumber(value.output),
      cost: typeof value.cost === "number" ? value.cost : undefined,
    };
  }
}
