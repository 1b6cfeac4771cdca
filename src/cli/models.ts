import { showModels } from "../app/models.ts";
import type { Flags } from "./flags.ts";
import { runAsReport } from "./run.ts";

export const models = (flags: Flags): Promise<void> => runAsReport(flags, showModels);
