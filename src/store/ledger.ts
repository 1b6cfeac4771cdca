import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { localDay } from "../core/format.ts";
import { asNumber, asString } from "../core/json.ts";
import type { Usage } from "../core/usage.ts";
import { makePrivateFolder, namesIn, PRIVATE_FILE, storing } from "./files.ts";
import { appendToFile } from "./json-lines.ts";
import { logSize, objectsBackward, type Range } from "./log-reader.ts";

interface UsageRecord extends Usage {
  model: string;
  session: string;
  agent?: string;
}

const ledgerFolder = (state: string): string => join(state, "usage");

const dayFile = (state: string, day: string): string => join(ledgerFolder(state), `${day}.jsonl`);

/** Adds a request to today's file. */
export const recordUsage = (state: string, record: UsageRecord): void =>
  appendToFile(dayFile(state, localDay(Date.now())), {
    time: new Date().toISOString(),
    ...record,
  });

/** Throws if a request could not be added to today's file. */
export function checkLedger(state: string): void {
  const file = dayFile(state, localDay(Date.now()));
  storing(file, () => {
    makePrivateFolder(ledgerFolder(state));
    appendFileSync(file, "", { mode: PRIVATE_FILE });
  });
}

/** The days that have records, oldest first. */
export const usageDays = (state: string): string[] =>
  namesIn(ledgerFolder(state)).flatMap((name) => /^(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name)?.[1] ?? []);

/** Yields a day's records, in no set order. Damaged lines are passed over. */
export function* usageOn(state: string, day: string, range?: Range): Generator<UsageRecord> {
  for (const { value } of objectsBackward(dayFile(state, day), range)) {
    yield {
      model: asString(value.model),
      session: asString(value.session),
      agent: asString(value.agent) || undefined,
      input: asNumber(value.input),
      cached: asNumber(value.cached),
      output: asNumber(value.output),
      cost: typeof value.cost === "number" ? value.cost : undefined,
      isListPrice: value.isListPrice === true || undefined,
    };
  }
}

let counted = { file: "", bytes: 0, tokens: 0 };

/** The tokens that all processes have used today. Only what was added since the last call is read. */
export function tokensToday(state: string): number {
  const day = localDay(Date.now());
  const file = dayFile(state, day);
  const to = logSize(file);
  if (counted.file !== file || to < counted.bytes) counted = { file, bytes: 0, tokens: 0 };
  for (const { input, output } of usageOn(state, day, { from: counted.bytes, to })) counted.tokens += input + output;
  counted.bytes = to;
  return counted.tokens;
}
