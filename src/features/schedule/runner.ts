/** A runner is a process that does background work: `agent watch`, `agent watch --once`, or an open chat. */
import type { Config } from "../../config/schema.ts";
import { deferred } from "../../core/abort.ts";
import { reportError } from "../../core/errors.ts";
import { watchFolder, watchOneFile } from "../../store/watch.ts";
import { newDispatcher, type RunnerOptions } from "./dispatcher.ts";
import { jobsFolder } from "./job-files.ts";
import { announceRunner, noteSingleRun } from "./live-runners.ts";
import type { BackgroundTask } from "./task.ts";

/** Timers stand still while a laptop sleeps, so no wait is longer than this. */
const LONGEST_SLEEP_MS = 30_000;
/** How soon to look again at a task that another runner has, or that waits for a person. */
const LOOK_AGAIN_MS = 3000;
const AFTER_ERROR_MS = 60_000;

/** Tries each task that is due now once. False if one of them threw. */
export async function runOnce(options: RunnerOptions, config: Config): Promise<boolean> {
  noteSingleRun(options.runtime.paths.state, options.session);
  const now = Date.now();
  const tried = new Set<string>();
  let isClean = true;
  const dispatcher = newDispatcher(options, {
    isOnce: true,
    onDone({ key }, hasThrown) {
      tried.add(key);
      isClean &&= !hasThrown;
    },
  });
  // A turn leaves a delivery behind, so it looks again until a look finds nothing and nothing ended meanwhile.
  for (;;) {
    const before = tried.size;
    await dispatcher.startReady(config, ({ key, dueAt }) => !tried.has(key) && dueAt <= now);
    const busy = dispatcher.busyLanes();
    if (busy.length) await Promise.race(busy);
    else if (tried.size === before) return isClean;
  }
}

/**
 * Runs tasks as they come due, until the signal aborts. It sleeps until the next is due or a file changes.
 * While the config is broken it runs nothing.
 */
export async function runUntilStopped(options: RunnerOptions): Promise<void> {
  const { runtime, signal, session } = options;
  const notBefore = new Map<string, number>();
  const readyAt = ({ key, dueAt, isHeld }: BackgroundTask): number =>
    isHeld ? Date.now() + LOOK_AGAIN_MS : Math.max(dueAt, notBefore.get(key) ?? 0);
  let alarm = deferred<void>();
  const wake = (): void => alarm.resolve();
  const dispatcher = newDispatcher(options, {
    isOnce: false,
    onDone({ key, restMs = LOOK_AGAIN_MS }, hasThrown) {
      notBefore.set(key, Date.now() + (hasThrown ? AFTER_ERROR_MS : restMs));
    },
    onLaneFree: wake,
  });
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
      const { config } = await runtime.loadConfig();
      const tasks = await dispatcher.startReady(config, (task) => readyAt(task) <= now);
      for (const time of tasks.map(readyAt)) if (time > now) next = Math.min(next, time);
    } catch (error) {
      dispatcher.logOnce(`no background work runs until this is mended: ${reportError(error)}`);
    }
    const timer = setTimeout(wake, next - Date.now());
    await alarm.promise;
    clearTimeout(timer);
  }
  await Promise.all(dispatcher.busyLanes());
  for (const stop of stops) stop();
}
