/** history.skip: where each model's context starts after trimming. A hint only, so no failure here is an error. */
import type { Facts } from "../core/entries.ts";
import { isFacts } from "../core/entry-shapes.ts";
import { attempt } from "../core/errors.ts";
import { asNumber, asObject, asObjects, asString, type JsonObject } from "../core/json.ts";
import { readJson, writeJson } from "./files.ts";

/** A server may be restarted with a larger window, and would never tell us. */
const WINDOW_TRUSTED_MS = 24 * 3600_000;
/** A guess may rest on a passing fault. It is trusted four times as long each time that it is made again. */
const FIRST_GUESS_TRUSTED_MS = 10 * 60_000;
/** A smaller number in an error cannot be the window, as even the system prompt would hardly fit. */
export const SMALLEST_WINDOW = 1024;

export interface LearntWindow {
  /** In tokens. */
  window: number;
  /** When a rejection revealed it. */
  learnt: number;
  /** Set where the rejections had no numbers: how often it has been guessed. */
  guesses?: number;
  /** The tokens per byte that the rejection showed, for a server that counts none otherwise. */
  density?: number;
}

/** Bytes of the log that hold only quiet turns. `turn` is the first of them, which shows that the log is the same. */
export interface Gap {
  from: number;
  to: number;
  turn: string;
}

export interface Skip {
  /** The id of the oldest turn that is sent, and how many of its rounds are left out. */
  turn?: string;
  round?: number;
  /** What the model is told of the part that is left out. */
  facts?: Facts;
  /** The turn that moved the start there. */
  by?: string;
  /** The offset of the summary that is still sent before the oldest turn, or null if there is none. */
  summary?: number | null;
  gaps?: Gap[];
  learnt?: LearntWindow;
  /** The tokens of the largest request that was accepted in the turns which are no longer read. */
  accepted?: number;
}

/** The window that was learnt, while it can be believed. */
export function trustedWindow(known: LearntWindow | undefined): number | undefined {
  if (!known || known.window < SMALLEST_WINDOW) return undefined;
  const forGuess = known.guesses ? FIRST_GUESS_TRUSTED_MS * 4 ** (known.guesses - 1) : WINDOW_TRUSTED_MS;
  return Date.now() - known.learnt < Math.min(forGuess, WINDOW_TRUSTED_MS) ? known.window : undefined;
}

const whole = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && asNumber(value) >= 0 ? asNumber(value) : undefined;

/** The hint for a model; an empty one if the file is missing or damaged. */
export function readSkip(path: string, model: string): Skip {
  const stored = asObject(readJson(path)[model]);
  const window = whole(stored.window);
  const gaps = asObjects(stored.gaps).map(({ from, to, turn }) => ({
    from: whole(from) ?? 0,
    to: whole(to) ?? 0,
    turn: asString(turn),
  }));
  return {
    turn: asString(stored.turn) || undefined,
    round: whole(stored.round),
    facts: isFacts(stored.facts) ? (stored.facts as Facts) : undefined,
    by: asString(stored.by) || undefined,
    summary: stored.summary === null ? null : whole(stored.summary),
    accepted: whole(stored.accepted),
    gaps: gaps.length ? gaps : undefined,
    learnt: window
      ? {
          window,
          learnt: whole(stored.learnt) ?? 0,
          guesses: whole(stored.guesses),
          density: asNumber(stored.density) || undefined,
        }
      : undefined,
  };
}

/** A hint as the file has it. Equal hints give equal JSON. */
export function storedForm({ turn, round, facts, by, summary, gaps, learnt, accepted }: Skip): JsonObject {
  const { window, learnt: when, guesses, density } = learnt ?? {};
  return {
    ...(turn && { turn, round: round || undefined, facts, by, summary }),
    gaps: gaps?.map(({ from, to, turn: first }) => ({ from, to, turn: first })),
    window,
    learnt: when,
    guesses,
    density,
    accepted: accepted || undefined,
  };
}

/** Saves a model's hint beside the others. Call it under the log's lock. */
export function writeSkip(path: string, model: string, skip: Skip): void {
  attempt(() => writeJson(path, { ...readJson(path), [model]: storedForm(skip) }));
}

/** Forgets the starts that a turn set, so that undoing it brings back what it pushed out. */
export function forgetSkipsBy(path: string, turn: string): void {
  for (const model of Object.keys(readJson(path))) {
    const skip = readSkip(path, model);
    if (skip.by === turn || skip.turn === turn) writeSkip(path, model, { ...skip, turn: undefined });
  }
}
