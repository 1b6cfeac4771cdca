import { editConfig, initConfig, showConfig } from "../app/config.ts";
import type { Flags } from "./flags.ts";
import { runAsReport } from "./run.ts";

export const path = (flags: Flags): Promise<void> =>
  runAsReport(flags, ({ runtime: { paths } }) => ({ data: paths, text: paths.configFile }));
export const show = (flags: Flags): Promise<void> => runAsReport(flags, showConfig);
export const edit = (flags: Flags): Promise<void> => runAsReport(flags, editConfig);
export const init = (flags: Flags): Promise<void> => runAsReport(flags, initConfig);
