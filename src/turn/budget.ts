/** Every limit on a turn, in one place. Each ends it with a `limit` error. */

import loopWarning from "../../prompts/notes/loop.md?raw";
import type { Config } from "../config/schema.ts";
import { after, linkSignals } from "../core/abort.ts";
import { uptimeMs } from "../core/clock.ts";
import type { Spent } from "../core/entries.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import type { Call } from "../core/extension.ts";
import { grouped } from "../core/format.ts";
import { fill, fingerprint } from "../core/text.ts";
import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import { checkLedger, recordUsage, tokensToday } from "../store/ledger.ts";

const WARN_AT_REPEAT = 3;
const STOP_AT_REPEAT = 5;

export interface Budget {
  hasStepsLeft(): boolean;
  /** Counts a round of calls. Throws if the model goes round in a loop. */
  countStep(): void;
  /** Counts a call with its result, and gives the warning for the model if it is one of a loop. */
  countCall(call: Call, output: string, changesThings: boolean): string;
  /** Counts a request in this budget, in the parent's if this is a sub-agent, and in the usage records. */
  spend(usage: Usage): void;
  /** Counts what a sub-agent has spent. */
  spendForChild(usage: Usage): void;
  /** The tokens that count against limits.max_tokens, which a turn shares with its sub-agents. */
  sharedTokens(): number;
  /** Throws if the turn or the day has no tokens left. Call it before each request. */
  checkTokens(): void;
  /** A signal that also aborts when the turn's time is up, and the function that lets go of it. */
  withDeadline(signal: AbortSignal): { signal: AbortSignal; clear(): void };
  /** A copy of what was spent so far. */
  spent(): Spent;
}

interface Spender {
  config: Pick<Config, "limits">;
  runtime: { paths: { state: string } };
  model: string;
  session: string;
  warnOnce(text: string): void;
  options: { child?: { id: string; parent: { budget: Budget } } };
}

/** A turn that has spent nothing. */
export const nothingSpent = (): Spent => ({ steps: 0, seconds: 0, usage: noUsage() });

/** Starts the clock. All that is spent is added to `tally`, so the caller has the sum even if the turn throws. */
export function openBudget(
  { config: { limits }, runtime, model, session, options, warnOnce }: Spender,
  tally: Spent,
): Budget {
  const { state } = runtime.paths;
  const parent = options.child?.parent.budget;
  const startedAt = uptimeMs() - tally.seconds * 1000;
  /** How often each call has given the same result since something new was last done. */
  const repeats = new Map<string, number>();

  function countUsage(usage: Usage): void {
    addUsage(tally.usage, usage);
    parent?.spendForChild(usage);
  }
  const sharedTokens = (): number => parent?.sharedTokens() ?? tally.usage.input + tally.usage.output;

  return {
    hasStepsLeft: () => tally.steps < limits.max_steps,
    countStep() {
      tally.steps++;
      if (![...repeats.values()].some((times) => times >= STOP_AT_REPEAT)) return;
      throw new AgentError(
        "limit",
        `The model made the same call ${STOP_AT_REPEAT} times with the same result, so the turn was stopped. Give it more to go on.`,
      );
    },
    countCall(call, output, changesThings) {
      const key = fingerprint(JSON.stringify([call.name, Object.entries(call.arguments).sort(), output]));
      // After a new change, repeating an earlier call is progress, as when the tests run again after an edit.
      if (changesThings && !repeats.has(key)) for (const seen of repeats.keys()) repeats.set(seen, 0);
      const times = (repeats.get(key) ?? 0) + 1;
      repeats.set(key, times);
      return times >= WARN_AT_REPEAT && times < STOP_AT_REPEAT ? fill(loopWarning, { times }) : "";
    },
    spend(usage) {
      countUsage(usage);
      try {
        recordUsage(state, { model, session, agent: options.child?.id, ...usage });
      } catch (error) {
        // The reply is paid for, so it must not be dropped.
        warnOnce(`This turn will be missing from the usage records. ${messageOf(error)}`);
      }
    },
    spendForChild: countUsage,
    sharedTokens,
    checkTokens() {
      const { max_tokens, max_tokens_per_day } = limits;
      if (max_tokens) checkLimit("This turn has", sharedTokens(), "max_tokens", max_tokens);
      if (!max_tokens_per_day) return;
      // A request that cannot be counted would get round the limit.
      checkLedger(state);
      checkLimit("Today's turns have", tokensToday(state), "max_tokens_per_day", max_tokens_per_day);
    },
    withDeadline: (signal) => deadline(signal, limits.max_run_seconds, tally.seconds),
    spent: () => ({ ...structuredClone(tally), seconds: Math.round(uptimeMs() - startedAt) / 1000 }),
  };
}

function checkLimit(who: string, used: number, name: string, limit: number): void {
  if (used < limit) return;
  throw new AgentError(
    "limit",
    `${who} used ${grouped(used)} tokens, and limits.${name} is ${grouped(limit)}. Raise it to go on.`,
  );
}

function deadline(signal: AbortSignal, seconds: number | undefined, used: number): ReturnType<Budget["withDeadline"]> {
  const linked = linkSignals(signal);
  const message = `The turn ran for ${seconds} s, which is limits.max_run_seconds. Raise it, or ask the agent to go on.`;
  const timer = seconds
    ? after((seconds - used) * 1000, () => linked.abort(new AgentError("limit", message)))
    : undefined;
  return {
    signal: linked.signal,
    clear() {
      clearTimeout(timer);
      linked.unlink();
    },
  };
}
