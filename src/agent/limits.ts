/** Every limit on a turn, in one place. Each ends it by throwing a `limit` error. */
import loopWarning from "../../prompts/notes/loop.md?raw";
import { after, linkSignals } from "../core/abort.ts";
import { AgentError } from "../core/errors.ts";
import type { Call } from "../core/extension.ts";
import { grouped } from "../core/format.ts";
import { fill, fingerprint } from "../core/text.ts";
import { addUsage, type Usage } from "../core/usage.ts";
import { recordUsage, tokensToday } from "../store/ledger.ts";
import { type Setup, type Turn, windowOf } from "./state.ts";

const WARN_AT_REPEAT = 3;
const STOP_AT_REPEAT = 5;
/** A quarter of the window, at a cautious three bytes a token. */
const OUTPUT_BYTES_PER_WINDOW_TOKEN = 3 / 4;

/** The turn and those that it works for, nearest first. */
const lineage = (turn: Turn): Turn[] => (turn.options.child ? [turn, ...lineage(turn.options.child.parent)] : [turn]);

/** Counts a request: in this turn, in the turn that it works for, and in the ledger. */
export function spend(turn: Turn, usage: Usage): void {
  for (const { spent } of lineage(turn)) addUsage(spent.usage, usage);
  recordUsage(turn.runtime.paths.state, {
    model: turn.model,
    session: turn.session,
    agent: turn.options.child?.id,
    ...usage,
  });
}

/** Throws if the turn or the day has no tokens left. Call it before each request. */
export function checkTokens(turn: Turn): void {
  const { max_tokens, max_tokens_per_day } = turn.config.limits;
  const check = (who: string, used: number, name: string, limit: number): void => {
    if (used < limit) return;
    throw new AgentError(
      "limit",
      `${who} used ${grouped(used)} tokens, and limits.${name} is ${grouped(limit)}. Raise it to go on.`,
    );
  };
  const { usage } = (lineage(turn).at(-1) ?? turn).spent;
  if (max_tokens) check("This turn has", usage.input + usage.output, "max_tokens", max_tokens);
  if (max_tokens_per_day)
    check("Today's turns have", tokensToday(turn.runtime.paths.state), "max_tokens_per_day", max_tokens_per_day);
}

/** A signal that also aborts when the turn's time is up, and the function that lets go of it. */
export function withDeadline({ config, signal, spent }: Setup): { signal: AbortSignal; clear(): void } {
  const seconds = config.limits.max_run_seconds;
  const linked = linkSignals(signal);
  const message = `The turn ran for ${seconds} s, which is limits.max_run_seconds. Raise it, or ask the agent to go on.`;
  const timer = seconds
    ? after((seconds - spent.seconds) * 1000, () => linked.abort(new AgentError("limit", message)))
    : undefined;
  return {
    signal: linked.signal,
    clear() {
      clearTimeout(timer);
      linked.unlink();
    },
  };
}

/** How many bytes of one tool's output the model is shown. */
export function outputLimit(turn: Turn): number {
  const forWindow = Math.floor((windowOf(turn) ?? Number.POSITIVE_INFINITY) * OUTPUT_BYTES_PER_WINDOW_TOKEN);
  return Math.min(
    turn.config.limits.tool_output_bytes,
    Math.max(Math.min(forWindow, turn.outputCap ?? forWindow), 256),
  );
}

/** Counts a call with its result, and gives the warning for the model if it is one of a loop. */
export function noteRepeat({ repeats }: Turn, call: Call, output: string, changesThings: boolean): string {
  const key = fingerprint(JSON.stringify([call.name, Object.entries(call.arguments).sort(), output]));
  // After something new was done, looking again is progress.
  if (changesThings && !repeats.has(key)) for (const seen of repeats.keys()) repeats.set(seen, 0);
  const times = (repeats.get(key) ?? 0) + 1;
  repeats.set(key, times);
  return times >= WARN_AT_REPEAT && times < STOP_AT_REPEAT ? fill(loopWarning, { times }) : "";
}

/** Throws if the model goes round in a loop. */
export function checkRepeats({ repeats }: Turn): void {
  if (![...repeats.values()].some((times) => times >= STOP_AT_REPEAT)) return;
  throw new AgentError(
    "limit",
    `The model made the same call ${STOP_AT_REPEAT} times with the same result, so the turn was stopped. Give it more to go on.`,
  );
}
