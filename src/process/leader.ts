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

/** A process that leads a session of its own, in a sandbox or outside. It waits for its stdin. */
export interface Leader extends Omit<Pipe, "writeEnd"> {
  /** As this process sees it. */
  pid: number;
  exited: Promise<number>;
  /** Sends all of its stdin. */
  begin(input: string): void;
  /** Called when it is about to be stopped. Gives the leaders of the sessions to stop. */
  prepareStop(): number[];
  /** Lets this process exit without waiting for it. */
  unref(): void;
}
