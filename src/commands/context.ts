import { columns, count, grouped } from "../core/format.ts";
import { NO_LOG } from "../store/log.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { openTurnWindow } from "../turn/open-window.ts";
import { openRecorder } from "../turn/recorder.ts";
import { setUp } from "../turn/setup.ts";
import { gatherToolkit } from "../turn/toolkit.ts";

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
