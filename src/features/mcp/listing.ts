/** What a server offers, remembered on disk so that a turn need not start it. */
import { rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { asNumber, asObjects, asString, isObject, type JsonObject } from "../../core/json.ts";
import { namesIn, readJson, storeFile } from "../../store/files.ts";

export interface ListedTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export interface Listing {
  /** When it was learnt, in milliseconds. */
  time: number;
  tools: ListedTool[];
  instructions: string;
  /** A sentence for each tool that had to be left out. */
  flaws: string[];
  /** Why the server could not be reached. */
  fault?: string;
}

const RENEW_AFTER_MS = 24 * 3_600_000;
const RETRY_AFTER_MS = 5 * 60_000;

export const faulty = (fault: string): Listing => ({ time: Date.now(), tools: [], instructions: "", flaws: [], fault });

export const isFresh = ({ time, fault }: Listing): boolean =>
  Math.abs(Date.now() - time) < (fault ? RETRY_AFTER_MS : RENEW_AFTER_MS);

/** A file that is missing or damaged gives a listing that is not fresh. */
export function recall(file: string): Listing {
  const { time, tools, instructions, flaws, fault } = readJson(file);
  const whole = asObjects(tools).flatMap(({ name, description, inputSchema }) =>
    isObject(inputSchema) ? { name: asString(name), description: asString(description), inputSchema } : [],
  );
  return {
    time: Array.isArray(tools) && tools.length === whole.length ? asNumber(time) : 0,
    tools: whole,
    instructions: asString(instructions),
    flaws: Array.isArray(flaws) ? flaws.map(asString) : [],
    fault: asString(fault) || undefined,
  };
}

export const forget = (file: string): void => attempt(() => rmSync(file, { force: true }));

/** Stores a listing, and removes those that are too old to be used. They only save time, so a failure is no error. */
export function remember(file: string, listing: Listing, secrets: readonly string[]): void {
  const text = JSON.stringify(listing);
  // A secret that is left by now is in a tool's name, which calls need as it is.
  if (secrets.some((secret) => text.includes(secret))) forget(file);
  else attempt(() => storeFile(file, text));
  attempt(() => {
    for (const other of namesIn(dirname(file)).map((name) => join(dirname(file), name)))
      if (Date.now() - statSync(other).mtimeMs > RENEW_AFTER_MS) forget(other);
  });
}
