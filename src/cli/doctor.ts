import { runDoctor } from "../app/doctor.ts";
import type { Flags } from "./flags.ts";
import { runAsReport } from "./run.ts";

export const doctor = (flags: Flags): Promise<void> => runAsReport(flags, runDoctor);
