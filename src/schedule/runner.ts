/** The loop of `agent watch` and of an open chat. It sleeps until something is due or a file changes. */

import type { Runtime } from "../agent/runtime.ts";
import type { Config } from "../config/schema.ts";
import { findSecrets } from "../config/secrets.ts";
import { deferred } from "../core/abort.ts";
import { messageOf } from "../core/errors.ts";
import { redact } from "../core/secrets.ts";
import { jobsFolder } from "../store/jobs.ts";
import { announceRunner } from "../store/runners.ts";
import { watchFolder, watchOneFile } from "../store/watch.ts";
import { findDuties } from "./duties.ts";
import type { Duty, Shift } from "./shift.ts";

export interface RunnerOptions {
  runtime: Runtime;
  /** Default: all sessions. */
  session?: string;
  signal: AbortSignal;
  log(line: string): void;
  /** For a duty that can never run as it is. Default: `log`. */
  warn?: (line: string) => void;
}

/** Timers stand still while a laptop sleeps, so no wait is longer than this. */
const LONGEST_SLEEP_MS = 30_000;
/** How soon to look again at a duty that another runner has, or that waits for a person. */
const LOOK_AGAIN_MS = 3000;
const AFTER_ERROR_MS = 60_000;
const MOST_LANES = 8;

interface Plan {
  isReady(duty: Duty): boolean;
  onDone(duty: Duty, hasThrown: boolean): void;
  /** A lane has done all that it was given. */
  onFree?(): void;
}

interface Crew {
  /** Starts the duties that are ready, where their lanes are free. Returns all duties. */
  startDue(config: Config, plan: Plan): Promise<Duty[]>;
  busy(): Promise<unknown>[];
  sayOnce(line: string): void;
}

function newCrew({ runtime, session, signal, log, warn = log }: RunnerOptions, isOnce: boolean): Crew {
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
      const shift = {
        runtime,
        config,
        signal,
        isOnce,
        log: (line: string) => log(redact(line, findSecrets(config, runtime.env))),
      };
      const duties = await findDuties(shift, session, (line) => sayOnce(line, warn));
      for (const { key, lane } of duties.filter(({ isHeld }) => isHeld))
        sayOnce(`${key}: waits, as its ${lane} has a turn paused for approval`);
      const ready = duties.filter((duty) => !duty.isHeld && isReady(duty));
      for (const lane of new Set(ready.map((duty) => duty.lane))) {
        if (lanes.has(lane) || lanes.size >= MOST_LANES) continue;
        const queue = ready.filter((duty) => duty.lane === lane);
        lanes.set(
          lane,
          workThrough(queue, shift, onDone).finally(() => {
            lanes.delete(lane);
            onFree();
          }),
        );
      }
      return duties;
    },
  };
}

async function workThrough(queue: Duty[], shift: Shift, onDone: Plan["onDone"]): Promise<void> {
  for (const duty of queue) {
    try {
      if (!shift.signal.aborted) await duty.run(shift);
      onDone(duty, false);
    } catch (error) {
      if (!shift.signal.aborted) shift.log(`${duty.key}: ${messageOf(error)}`);
      onDone(duty, true);
    }
  }
}

/** Does each thing that is due now once, and says whether all could be done. */
export async function runOnce(options: RunnerOptions, config: Config): Promise<boolean> {
  const crew = newCrew(options, true);
  const now = Date.now();
  const tried = new Set<string>();
  let isClean = true;
  const isReady = ({ key, dueAt }: Duty): boolean => !tried.has(key) && dueAt <= now;
  const onDone = ({ key }: Duty, hasThrown: boolean): void => {
    tried.add(key);
    isClean &&= !hasThrown;
  };
  for (;;) {
    const before = tried.size;
    await crew.startDue(config, { isReady, onDone });
    if (crew.busy().length) await Promise.race(crew.busy());
    else if (tried.size === before) return isClean;
  }
}

/** Runs duties as they come due, until the signal aborts. While the config is broken it runs nothing. */
export async function runUntilStopped(options: RunnerOptions): Promise<void> {
  const { runtime, signal, session } = options;
  const crew = newCrew(options, false);
  const notBefore = new Map<string, number>();
  const readyAt = ({ key, dueAt, isHeld }: Duty): number =>
    isHeld ? Date.now() + LOOK_AGAIN_MS : Math.max(dueAt, notBefore.get(key) ?? 0);
  let alarm = deferred<void>();
  const wake = (): void => alarm.resolve();
  const onDone = ({ key, restMs = LOOK_AGAIN_MS }: Duty, hasThrown: boolean): void => {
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
      const duties = await crew.startDue((await runtime.loadConfig()).config, {
        isReady: (duty) => readyAt(duty) <= now,
        onDone,
        onFree: wake,
      });
      next = duties.map(readyAt).reduce((soonest, time) => (time > now ? Math.min(soonest, time) : soonest), next);
    } catch (error) {
      crew.sayOnce(`no background work runs until this is mended: ${messageOf(error)}`);
    }
    const timer = setTimeout(wake, next - Date.now());
    await alarm.promise;
    clearTimeout(timer);
  }
  await Promise.all(crew.busy());
  for (const stop of stops) stop();
}
