import { watchSchedule } from "../commands/watch.ts";
import { localTime } from "../core/format.ts";
import { inert, oneLine } from "../core/text.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";

function log(line: string): void {
  const now = new Date();
  const seconds = `${now.getSeconds()}`.padStart(2, "0");
  process.stdout.write(`${localTime(now.getTime())}:${seconds} ${inert(oneLine(line, 1000))}\n`);
}

/** `agent watch`. */
export const watch = (flags: Flags): Promise<void> =>
  withCaller(flags, async (caller) => {
    if (!(await watchSchedule(caller, { once: flags.once, log }))) process.exitCode = 1;
  });
