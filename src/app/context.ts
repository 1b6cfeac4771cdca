/** Looking at the context, and compacting it on request. */
import { compact, thresholdsOf } from "../agent/compact.ts";
import { underLock } from "../agent/frame.ts";
import { mend, openTurn } from "../agent/open.ts";
import { measure, toolDefinitions } from "../agent/request.ts";
import { askServer, setUp } from "../agent/setup.ts";
import { windowOf } from "../agent/state.ts";
import { AgentError } from "../core/errors.ts";
import { columns, count, grouped } from "../core/format.ts";
import { NO_LOG } from "../store/log.ts";
import type { Caller, Report } from "./report.ts";

/** `compact`: summarises the turns older than keep_tokens. If all are newer, it keeps only the last. */
export async function compactNow({ runtime, options, front }: Caller): Promise<Report> {
  let turns = 0;
  const { error } = await underLock(await askServer(await setUp(runtime, options, front)), async (turn) => {
    mend(turn.history, turn.log, turn);
    const last = turn.history.turns.slice(-1);
    const { historyBytes, density } = measure({ ...turn, history: { ...turn.history, turns: last } });
    turns = (await compact(turn, thresholdsOf(turn).keep)) || (await compact(turn, (historyBytes + 1) * density));
    return { status: "completed", text: "" };
  });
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
