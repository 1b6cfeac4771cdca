import { exportTo } from "../features/export/command.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";

/** `export`. It is no report, as the text may be larger than memory. */
export const printExport = (flags: Flags): Promise<void> =>
  withCaller(flags, (caller) => exportTo(caller, process.stdout));
