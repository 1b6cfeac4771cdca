import type { TurnArguments } from "../commands/turn-options.ts";
import type { PrintOptions } from "../print/printer.ts";

/** The options of all commands, as commander gives them. The code that uses a value checks it. */
export interface Flags extends TurnArguments, PrintOptions {
  config?: string;
  template?: string;
  var?: string[];
  file?: string[];
  schema?: string;
  stdin?: boolean;
  dryRun?: boolean;
  arguments?: string;
  reason?: string;
  turns?: string;
  search?: string;
  all?: boolean;
  days?: string;
  in?: string;
  at?: string;
  once?: boolean;
  unread?: boolean;
}
