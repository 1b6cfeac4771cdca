/** The loop of `agent watch` and of an open chat. It sleeps until something is due or a file changes. */

import type { Config } from "../../config/schema.ts";
import { findSecrets } from "../../config/secrets.ts";
import { deferred } from "../../core/abort.ts";
import { reportError } from "../../core/errors.ts";
import { redact } from "../../core/secrets.ts";
import { watchFolder, watchOneFile } from "../../store/watch.ts";
import type { Runtime } from "../../turn/types.ts";
import { findTasks } from "./find-tasks.ts";
import { jobsFolder } from "./job-files.ts";
import { announceRunner } from "./live-runners.ts";
import type { BackgroundTask, TaskContext } from "./task.ts";

export interface RunnerOptions {
  runtime: Runtime;
  /** Default: all sessions. */
  session?: string;
  signal: AbortSignal;
  log(line: string): void;
  /** For a task that can never run as it is. Default: `log`. */
  warn?: (line: string) => void;
}

/** Timers stand still while a laptop sleeps, so no wait is longer than this. */
const LONGEST_SLEEP_MS = 30_000;
/** How soon to look again at a task that another runner has, or that waits for a person. */
const LOOK_AGAIN_MS = 3000;
const AFTER_ERROR_MS = 60_000;
const MOST_LANES = 8;

interface Plan {
  isReady(task: BackgroundTask): boolean;
  onDone(task: BackgroundTask, hasThrown: boolean): void;
  /** A lane has done all that it was given. */
  onFree?(): void;
}

interface Dispatcher {
  /** Starts the tasks that are ready, where their lanes are free. Returns all tasks. */
  startDue(config: Config, plan: Plan): Promise<BackgroundTask[]>;
  busy(): Promise<unknown>[];
  sayOnce(line: string): void;
}

function newDispatcher({ runtime, session, signal, log, warn = log }: RunnerOptions, isOnce: boolean): Dispatcher {
  const lanes = new Map<string, Promise<unknown>>();
  const said = new Set<string>();
  const sayOnce = (line: string, say = log): void => {
    if (!said.has(line)) say(line);
    said.add(line);
  };
  return {
    sayOnce,
    busy: () => [...lanes.values()],
    async startDue(config, { isReady, onDone, onFree = () => {} }) {
      const context = {
        runtime,
        config,
        signal,
        isOnce,
        log: (line: string) => log(redact(line, findSecrets(config, runtime.env))),
      };
      const tasks = await findTasks(context, session, (line) => sayOnce(line, warn));
      for (const { key, lane } of tasks.filter(({ isHeld }) => isHeld))
        sayOnce(`${key}: waits, as its ${lane} has a turn paused for approval`);
      const ready = tasks.filter((task) => !task.isHeld && isReady(task));
      for (const lane of new Set(ready.map((task) => task.lane))) {
        if (lanes.has(lane) || lanes.size >= MOST_LANES) continue;
        const queue = ready.filter((task) => task.lane === lane);
        lanes.set(
          lane,
          workThrough(queue, context, onDone).finally(() => {
            lanes.delete(lane);
            onFree();
          }),
        );
      }
      return tasks;
    },
  };
}

async function workThrough(queue: BackgroundTask[], context: TaskContext, onDone: Plan["onDone"]): Promise<void> {
  for (const task of queue) {
    try {
      if (!context.signal.aborted) await task.run(context);
      onDone(task, false);
    } catch (error) {
      if (!context.signal.aborted) context.log(`${task.key}: ${reportError(error)}`);
      onDone(task, true);
    }
  }
}

/** Does each thing that is due now once, and says whether all could be done. */
export async function runOnce(options: RunnerOptions, config: Config): Promise<boolean> {
  const dispatcher = newDispatcher(options, true);
  const now = Date.now();
  const tried = new Set<string>();
  let isClean = true;
  const isReady = ({ key, dueAt }: BackgroundTask): boolean => !tried.has(key) && dueAt <= now;
  const onDone = ({ key }: BackgroundTask, hasThrown: boolean): void => {
    tried.add(key);
    isClean &&= !hasThrown;
  };
  for (;;) {
    const before = tried.size;
    await dispatcher.startDue(config, { isReady, onDone });
    if (dispatcher.busy().length) await Promise.race(dispatcher.busy());
    else if (tried.size === before) return isClean;
  }
}

/** Runs tasks as they come due, until the signal aborts. While the config is broken it runs nothing. */
export async function runUntilStopped(options: RunnerOptions): Promise<void> {
  const { runtime, signal, session } = options;
  const dispatcher = newDispatcher(options, false);
  const notBefore = new Map<string, number>();
  const readyAt = ({ key, dueAt, isHeld }: BackgroundTask): number =>
    isHeld ? Date.now() + LOOK_AGAIN_MS : Math.max(dueAt, notBefore.get(key) ?? 0);
  let alarm = deferred<void>();
  const wake = (): void => alarm.resolve();
  const onDone = ({ key, restMs = LOOK_AGAIN_MS }: BackgroundTask, hasThrown: boolean): void => {
    notBefore.set(key, Date.now() + (hasThrown ? AFTER_ERROR_MS : restMs));
  };
  const stops = [
    announceRunner(runtime.paths.state, session),
    watchFolder(jobsFolder(runtime.paths.state), (name) => name.endsWith(".json"), wake),
    watchOneFile(runtime.paths.configFile, wake),
  ];
  signal.addEventListener("abort", wake);

  while (!signal.aborted) {
    alarm = deferred<void>();
    const now = Date.now();
    let next = now + LONGEST_SLEEP_MS;
    for (const [key, time] of notBefore) if (time < now) notBefore.delete(key);
    try {
      const tasks = await dispatcher.startDue((await runtime.loadConfig()).config, {
        isReady: (task) => readyAt(task) <= now,
        onDone,
        onFree: wake,
      });
      next = tasks.map(readyAt).reduce((soonest, time) => (time > now ? Math.min(soonest, time) : soonest), next);
    } catch (error) {
      dispatcher.sayOnce(`no background work runs until this is mended: ${reportError(error)}`);
    }
    const timer = setTimeout(wake, next - Date.now());
    await alarm.promise;
    clearTimeout(timer);
  }
  await Promise.all(dispatcher.busy());
  for (const stop of stops) stop();
}
