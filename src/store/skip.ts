/** history.skip: where each model's context starts after trimming. A hint only, so no failure here is an error. */
import { attempt } from "../core/errors.ts";
import { asNumber, asObject, asString } from "../core/json.ts";
import { readJson, writeJson } from "./files.ts";

/** A server may be restarted with a larger window, and would never tell us. */
const WINDOW_TRUSTED_MS = 24 * 3600 * 1000;

export interface Skip {
  /** The id of the oldest turn that is sent. */
  turn?: string;
  /** The turn that moved the start there. */
  by?: string;
  /** The offset of a summary that is older than that turn and is still sent. */
  summary?: number;
  /** The window in tokens that a rejection revealed, and when. */
  window?: number;
  learnt?: number;
}

/** The hint for a model; an empty one if the file is missing or damaged. */
export function readSkip(path: string, model: string): Skip {
  const stored = asObject(readJson(path)[model]);
  const whole = (value: unknown): number | undefined =>
    Number.isSafeInteger(value) && asNumber(value) >= 0 ? asNumber(value) : undefined;
  const learnt = whole(stored.learnt);
  const isTrusted = Date.now() - (learnt ?? 0) < WINDOW_TRUSTED_MS;
  return {
    turn: asString(stored.turn) || undefined,
    by: asString(stored.by) || undefined,
    summary: whole(stored.summary),
    ...(isTrusted && { window: whole(stored.window) || undefined, learnt }),
  };
}

/** Saves a model's hint beside the others. Call it under the log's lock. */
export function writeSkip(path: string, model: string, skip: Skip): void {
  attempt(() => writeJson(path, { ...readJson(path), [model]: skip }));
}

/** Forgets the starts that a turn set, so that undoing it brings back what it pushed out. */
export function forgetSkipsBy(path: string, turn: string): void {
  for (const model of Object.keys(readJson(path))) {
    const { by, window, learnt } = readSkip(path, model);
    if (by === turn) writeSkip(path, model, { window, learnt });
  }
}
