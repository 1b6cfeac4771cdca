/** Looking at the context, and compacting it on request. */

import { compact, thresholdsOf } from "../agent/compact.ts";
import { underLock } from "../agent/frame.ts";
import { mend, openTurn } from "../agent/open.ts";
import { measure, toolDefinitions } from "../agent/request.ts";
import { askServer, setUp } from "../agent/setup.ts";
import type { Outcome, Turn } from "../agent/state.ts";
import { windowOf } from "../agent/state.ts";
import { bytesOfTurns } from "../context/size.ts";
import { AgentError } from "../core/errors.ts";
import { columns, count, grouped } from "../core/format.ts";
import { NO_LOG } from "../store/log.ts";
import { logSize, openPause } from "../store/log-reader.ts";
import type { Caller, Report } from "./report.ts";

/**
 * `compact`: summarises the turns older than keep_tokens, or all but the last if none is.
 * The last stays, to be undone.
 */
export async function compactNow({ runtime, options, front }: Caller): Promise<Report> {
  const setup = await askServer(await setUp(runtime, options, front));
  let turns = 0;
  const work = async (turn: Turn): Promise<Outcome> => {
    if (openPause(turn.files.log))
      throw new AgentError("failed", "A turn waits for approval. Answer it first: agent pending");
    mend(turn.history, turn.log, turn);
    const lastTurn = (bytesOfTurns(turn.history.turns.slice(-1)) + 1) * measure(turn).density;
    turns = (await compact(turn, Math.max(thresholdsOf(turn).keep, lastTurn))) || (await compact(turn, lastTurn));
    return { status: "completed", text: "" };
  };
  const error = logSize(setup.files.log) ? (await underLock(setup, work)).error : undefined;
  if (error) throw new AgentError(error.kind, error.message);
  return {
    data: { turns },
    changesContext: true,
    text: turns
      ? `Summarised ${count(turns, "turn")}. The log keeps everything.`
      : "There are no older turns to summarise.",
  };
}

/** `/context`: what fills the next request. */
export async function showContext({
  runtime,
  options,
  front,
}: Caller): Promise<Report<{ parts: object[]; tokens: number; window?: number }>> {
  const turn = await openTurn(await setUp(runtime, options, front), NO_LOG);
  const { historyBytes, density, tokens } = measure(turn);
  const { summary, turns, leftOut } = turn.history;
  const sizes: [string, number][] = [
    ...Object.entries(turn.sections).map(([name, text]): [string, number] => [name, Buffer.byteLength(text)]),
    [count(turn.tools.length, "tool"), JSON.stringify(toolDefinitions(turn)).length],
    ["summary", Buffer.byteLength(summary?.text ?? "")],
    [count(turns.length, "turn"), historyBytes],
  ];
  const parts = sizes
    .filter(([, bytes]) => bytes)
    .map(([part, bytes]) => ({ part, tokens: Math.round(bytes * density) }));
  const window = windowOf(turn);
  const remarks = [
    `About ${grouped(tokens)} tokens${window ? ` of a window of ${grouped(window)}` : ""}.`,
    turn.config.compaction && `Compaction starts at ${grouped(thresholdsOf(turn).trigger)}.`,
    leftOut && "Older turns are left out.",
  ];
  const rows = parts.map(({ part, tokens: own }) => [
    part,
    grouped(own).padStart(7),
    "█".repeat(Math.round((own / tokens) * 15)),
  ]);
  return { data: { parts, tokens, window }, text: `${columns(rows)}\n${remarks.filter(Boolean).join(" ")}` };
}
