/** Starts the tasks that are due. Those of one lane run one after another, and lanes run side by side. */
import type { Config } from "../../config/schema.ts";
import { findSecrets } from "../../config/secrets.ts";
import { reportError } from "../../core/errors.ts";
import { redact } from "../../core/secrets.ts";
import type { Runtime } from "../../turn/types.ts";
import { findTasks } from "./find-tasks.ts";
import type { BackgroundTask, TaskContext } from "./task.ts";

const MOST_LANES = 8;

export interface RunnerOptions {
  runtime: Runtime;
  /** Default: all sessions. */
  session?: string;
  signal: AbortSignal;
  log(line: string): void;
  /** For a task that can never run as it is. Default: `log`. */
  warn?: (line: string) => void;
}

/** What differs between a runner that ends when nothing is due and one that stays. */
interface Pacing {
  isOnce: boolean;
  onDone(task: BackgroundTask, hasThrown: boolean): void;
  /** A lane has done all that it was given. */
  onLaneFree?(): void;
}

interface Dispatcher {
  /** Starts the tasks that are ready, where their lanes are free. Returns all tasks, ready or not. */
  startReady(config: Config, isReady: (task: BackgroundTask) => boolean): Promise<BackgroundTask[]>;
  /** A promise for each lane that is at work. */
  busyLanes(): Promise<void>[];
  /** Logs a line unless it has been logged before, as a runner meets the same fault on every look. */
  logOnce(line: string): void;
}

export function newDispatcher(
  { runtime, session, signal, log, warn = log }: RunnerOptions,
  { isOnce, onDone, onLaneFree }: Pacing,
): Dispatcher {
  const lanes = new Map<string, Promise<void>>();
  const said = new Set<string>();

  function logOnce(line: string, say = log): void {
    if (!said.has(line)) say(line);
    said.add(line);
  }

  async function workThrough(queue: BackgroundTask[], context: TaskContext): Promise<void> {
    for (const task of queue) {
      try {
        if (!signal.aborted) await task.run(context);
        onDone(task, false);
      } catch (error) {
        if (!signal.aborted) context.log(`${task.key}: ${reportError(error)}`);
        onDone(task, true);
      }
    }
  }

  return {
    logOnce,
    busyLanes: () => [...lanes.values()],
    async startReady(config, isReady) {
      const logMasked = (line: string): void => log(redact(line, findSecrets(config, runtime.env)));
      const context = { runtime, config, signal, isOnce, log: logMasked };
      const tasks = await findTasks(context, session, (line) => logOnce(line, warn));
      for (const { key, lane } of tasks.filter(({ isHeld }) => isHeld))
        logOnce(`${key}: waits, as its ${lane} has a turn paused for approval`);
      const ready = tasks.filter((task) => !task.isHeld && isReady(task));
      for (const lane of new Set(ready.map((task) => task.lane))) {
        if (lanes.has(lane) || lanes.size >= MOST_LANES) continue;
        const queue = ready.filter((task) => task.lane === lane);
        const work = workThrough(queue, context).finally(() => {
          lanes.delete(lane);
          onLaneFree?.();
        });
        lanes.set(lane, work);
      }
      return tasks;
    },
  };
}
