import type { Wishes } from "../app/turn-options.ts";

/** The options of all commands, as commander gives them. Those that use a value check it. */
export interface Flags extends Wishes {
  config?: string;
  json?: boolean;
  quiet?: boolean;
  file?: string[];
  schema?: string;
  stdin?: boolean;
  dryRun?: boolean;
  arguments?: string;
  reason?: string;
  turns?: string;
  search?: string;
  days?: string;
}
