/** What the `process` tool does. */
import type { BackgroundProcess } from "../../process/background.ts";
import { findProcess, listOf, stateOf } from "./describe.ts";

export interface ProcessArguments {
  action: "read" | "stop" | "list";
  id?: string;
  wait_seconds?: number;
}

/** Longer than the step in which the running time is shown. */
const SHORTEST_WAIT_MS = 110;

/** Acts on one conversation's processes. */
export async function act(
  processes: BackgroundProcess[],
  { action, id, wait_seconds = 0 }: ProcessArguments,
  signal: AbortSignal,
): Promise<string> {
  if (action === "list") return listOf(processes);
  if (!id) throw new Error(`Give the id of the process to ${action}.\n${listOf(processes)}`);
  if (wait_seconds < 0) throw new Error("wait_seconds cannot be negative.");
  const found = findProcess(processes, id);
  if (typeof found === "string") throw new Error(found);
  if (action === "stop") await found.stop(signal);
  else if (wait_seconds) await found.wait(Math.max(wait_seconds * 1000, SHORTEST_WAIT_MS), signal);
  const output = found.read().replace(/\n$/, "") || "(no new output)";
  found.isReported = Boolean(found.ending);
  if (found.ending) return `${output}\n[It ${found.ending}.]`;
  // With the time in it, no two waits give the same result. So only polling that does not wait is stopped as a loop.
  const seconds = ((performance.now() - found.startedAt) / 1000).toFixed(1);
  return `${output}\n[It ${stateOf(found)}${wait_seconds ? ` after ${seconds} s` : "; wait_seconds waits for it"}.]`;
}
