/** Looking at the context, and compacting it on request. */

import { AgentError } from "../core/errors.ts";
import { columns, count, grouped } from "../core/format.ts";
import { NO_LOG } from "../store/log.ts";
import { logSize } from "../store/log-reader.ts";
import { openPause } from "../store/log-turns.ts";
import { askServer } from "../turn/ask-server.ts";
import { nothingSpent } from "../turn/budget.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { underLock } from "../turn/lifecycle.ts";
import { openTurnWindow } from "../turn/open-window.ts";
import type { TurnParts } from "../turn/parts.ts";
import { openRecorder } from "../turn/recorder.ts";
import { repairLog, turnToRepair } from "../turn/repair.ts";
import { setUp } from "../turn/setup.ts";
import { gatherToolkit } from "../turn/toolkit.ts";
import type { Outcome } from "../turn/types.ts";

/** `compact`: summarises what is older than keep_tokens, or all but the last turn if nothing is. */
export async function compactNow({ runtime, options, front }: Caller): Promise<Report> {
  const setup = await askServer(await setUp(runtime, options, front));
  let turns = 0;
  const work = async (turn: TurnParts): Promise<Outcome> => {
    if (openPause(setup.files.log))
      throw new AgentError("failed", "A turn waits for approval. Answer it first: agent pending");
    repairLog(turn, turnToRepair(setup));
    turns = await turn.window.compactNow();
    return { status: "completed", text: "" };
  };
  const error = logSize(setup.files.log) ? (await underLock(setup, nothingSpent(), work)).error : undefined;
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
  const setup = await setUp(runtime, options, front);
  const toolkit = await gatherToolkit(setup);
  const context = openTurnWindow(setup, toolkit, openRecorder(setup, NO_LOG));
  const { parts: shown, density, tokens, window, triggerTokens, keepTokens, pointers, isTrimmed } = context.report();
  const definitions = toolkit.tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  const sizes: [string, number][] = [
    ...Object.entries(toolkit.sections).map(([name, text]): [string, number] => [name, Buffer.byteLength(text)]),
    [count(toolkit.tools.length, "tool"), JSON.stringify(definitions).length],
    ...shown,
  ];
  const parts = sizes
    .filter(([, bytes]) => bytes)
    .map(([part, bytes]) => ({ part, tokens: Math.round(bytes * density) }));
  const remarks = [
    `About ${grouped(tokens)} tokens${window ? ` of a window of ${grouped(window)}` : ""}.`,
    setup.config.compaction &&
      `Room is made at ${grouped(triggerTokens)}, or earlier where that lowers the bill. The newest ${grouped(keepTokens)} stay whole.`,
    pointers > 0 &&
      `${count(pointers, "tool output")} ${pointers === 1 ? "is" : "are"} in files that the model can read.`,
    isTrimmed && "Older turns are left out.",
  ];
  const rows = parts.map(({ part, tokens: own }) => [
    part,
    grouped(own).padStart(7),
    "█".repeat(Math.round((own / tokens) * 15)),
  ]);
  return { data: { parts, tokens, window }, text: `${columns(rows)}\n${remarks.filter(Boolean).join("\n")}` };
}
