import type { FrontEnd } from "../core/events.ts";
import type { Runtime, TurnOptions } from "./types.ts";

/** What a command has to say, for a program and for a person. The CLI and the chat show the same one. */
export interface Report<Data = unknown> {
  data: Data;
  text: string;
  /** The command found a fault, so it exits with 1. */
  isFault?: boolean;
  /** A file or a pipe must get the text byte for byte. */
  isExact?: boolean;
  /** The next request will differ in size from the last. */
  changesContext?: boolean;
}

/** Who gives a command, and in which session. */
export interface Caller {
  runtime: Runtime;
  options: TurnOptions;
  front: FrontEnd & { signal: AbortSignal };
}
