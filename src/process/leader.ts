import type { Environment } from "../core/tool.ts";
import type { Pipe } from "./pipe.ts";

/** What is needed to start the first process of a command. */
export interface LeaderRequest {
  /** The arguments of /bin/sh. */
  args: string[];
  folder: string;
  env: Environment;
  onOutput(chunk: Buffer): void;
}

/** The first process of a command, in a sandbox or outside. It leads its own process session, and waits for `begin`. */
export interface Leader extends Omit<Pipe, "writeEnd"> {
  /** Its pid outside any sandbox. */
  pid: number;
  exited: Promise<number>;
  /** Sends all of its stdin. */
  begin(input: string): void;
  /** Called when it is about to be stopped. Gives the leaders of the sessions to stop. */
  prepareStop(): number[];
  /** Lets this process exit without waiting for it. */
  unref(): void;
}
