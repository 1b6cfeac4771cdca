import type { Config } from "../../config/schema.ts";
import type { Runtime } from "../../turn/types.ts";

/** What one piece of background work needs: the config as it was when the work was found due, and where to report. */
export interface TaskContext {
  runtime: Runtime;
  config: Config;
  signal: AbortSignal;
  /** The runner was started by a timer, and ends once nothing is due. */
  isOnce: boolean;
  /** Reports one event on one line. */
  log(line: string): void;
}

/** Something to do in the background. */
export interface BackgroundTask {
  /** Tasks with the same key are the same task. */
  key: string;
  /** Tasks of one lane run one after another. */
  lane: string;
  dueAt: number;
  /** The shortest time between two tries. The runner has a default. */
  restMs?: number;
  /** It is due, but must wait until a person answers the pause in its session. */
  isHeld?: boolean;
  run(context: TaskContext): Promise<unknown>;
}
