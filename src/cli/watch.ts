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
    let isSilent = true;
    const logAndNote = (line: string): void => {
      isSilent = false;
      log(line);
    };
    if (!(await watchSchedule(caller, { once: flags.once, log: logAndNote }))) process.exitCode = 1;
    // Only a person is told, because cron would mail the line on every run.
    if (isSilent && process.stdout.isTTY) log("nothing is due that can run now");
  });
