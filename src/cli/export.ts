import { exportTo } from "../features/export/command.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";

/** `agent export`. It streams its text, which may be larger than memory, and so is not a report. */
export const printExport = (flags: Flags): Promise<void> =>
  withCaller(flags, (caller) => exportTo(caller, process.stdout));
