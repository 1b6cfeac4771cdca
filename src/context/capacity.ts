/** What is known of how much a model takes: from the config, from the server's counts, and from its refusals. */
import type { UsageEntry } from "../core/entries.ts";
import type { Diagnosis } from "../core/provider-error.ts";
import { type LearntWindow, type Skip, SMALLEST_WINDOW, trustedWindow } from "../store/skip.ts";
import type { WindowSettings } from "./settings.ts";
import { MOST_BYTES_PER_TOKEN } from "./size.ts";

const USUAL_TOKENS_PER_BYTE = 1 / 3.5;
const SMALLEST_GUESSED_WINDOW = 4096;
/** A request can have this many times the tokens that its bytes suggest, if its text is denser than that of the last. */
const MOST_UNDERESTIMATE = 1.4;

export interface Capacity {
  window(): number | undefined;
  /** Tokens per byte. */
  density(): number;
  /** The most bytes that the next request may have. */
  limitBytes(): number;
  /** What to remember for later turns. */
  learnt(): LearntWindow | undefined;
  largestAccepted(): number;
  /** Takes in the counts of a request that was accepted. */
  counted(usage: UsageEntry): void;
  refused(bytes: number, numbers: Pick<Diagnosis, "limitTokens" | "sentTokens">): void;
  /** A request of this size left too little room for its reply, in a window whose size may be known. */
  overflowed(bytes: number, window?: number, sentTokens?: number): void;
}

/** `past` are the counts of earlier requests, oldest first. */
export function newCapacity(
  { contextTokens: configured, maxOutputTokens }: Pick<WindowSettings, "contextTokens" | "maxOutputTokens">,
  hint: Pick<Skip, "learnt" | "accepted">,
  past: UsageEntry[],
): Capacity {
  let { learnt } = hint;
  let accepted = [hint.accepted ?? 0, ...past.map(({ input }) => input)];
  let density = USUAL_TOKENS_PER_BYTE;
  let ceilingBytes = Number.POSITIVE_INFINITY;

  const window = (): number | undefined => {
    const trusted = trustedWindow(learnt);
    return trusted ? Math.min(trusted, configured ?? trusted) : configured;
  };
  /** The tokens of a window that are left for the request, once the reply has its room. */
  const inputLimit = (tokens: number): number => tokens - Math.min(maxOutputTokens ?? tokens / 8, tokens / 4);
  /** A server that truncates counts too few tokens, hence the floor. */
  const setDensity = (tokens: number, bytes: number): void => {
    density = Math.min(1, Math.max(1 / MOST_BYTES_PER_TOKEN, tokens / bytes));
  };

  const largestAccepted = (): number => accepted.reduce((most, size) => Math.max(most, size), 0);
  const latest = past.findLast(({ bytes }) => bytes > 0);
  if (latest) setDensity(latest.input, latest.bytes);
  else if (learnt?.density) setDensity(learnt.density, 1);

  return {
    window,
    density: () => density,
    learnt: () => learnt,
    limitBytes() {
      const tokens = window();
      return Math.min(ceilingBytes, tokens ? inputLimit(tokens) / density : Number.POSITIVE_INFINITY);
    },
    largestAccepted,
    counted({ input, bytes }) {
      accepted.push(input);
      ceilingBytes = Number.POSITIVE_INFINITY;
      if (!bytes) return;
      setDensity(input, bytes);
      // The server took more than the window that was learnt. A guess is raised, and a limit that it once named is forgotten.
      if (learnt && input > learnt.window) learnt = learnt.guesses ? { ...learnt, window: input } : undefined;
    },
    overflowed(bytes, tokens, sentTokens) {
      if (sentTokens && sentTokens > bytes * density) setDensity(sentTokens, bytes);
      if (tokens && tokens >= SMALLEST_WINDOW && tokens !== window()) learnt = { window: tokens, learnt: Date.now() };
      ceilingBytes = Math.min(ceilingBytes, bytes * 0.9);
    },
    refused(bytes, { limitTokens = 0, sentTokens = 0 }) {
      const stated = limitTokens >= SMALLEST_WINDOW ? limitTokens : undefined;
      // If the server does not say how many tokens the request had, it had at least as many as the limit.
      const least = sentTokens || (stated && stated < bytes ? stated : 0);
      if (sentTokens > bytes / 20 || least > bytes * density) setDensity(least, bytes);
      const estimate = Math.max(sentTokens, bytes * density);
      // If a clearly larger request was once accepted, the server has changed since, so that one proves nothing.
      const most = sentTokens || stated ? estimate : estimate * MOST_UNDERESTIMATE;
      accepted = accepted.filter((size) => size < most);
      const largest = largestAccepted();
      const tokens = Math.max(estimate, largest);
      if (stated && tokens > inputLimit(stated)) {
        learnt = { window: Math.max(stated, largest), learnt: Date.now(), density };
        ceilingBytes = Math.min(ceilingBytes, bytes * 0.95);
        return;
      }
      // With no limit that explains the refusal, the window is guessed. A guess that is made again is trusted for longer.
      const between = (largest + tokens) / 2;
      const isConfirmed = learnt?.guesses && !trustedWindow(learnt);
      learnt = {
        window: Math.ceil(Math.max(between, SMALLEST_GUESSED_WINDOW)),
        learnt: Date.now(),
        guesses: (learnt?.guesses ?? 1) + (isConfirmed ? 1 : 0),
      };
      ceilingBytes = Math.min(ceilingBytes, bytes * Math.min(0.9, between / tokens));
    },
  };
}
