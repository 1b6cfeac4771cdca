import type { HeartbeatConfig } from "../../config/schema.ts";
import { attempt, messageOf } from "../../core/errors.ts";
import { openPause } from "../../store/log-turns.ts";
import { sessionFiles } from "../../store/paths.ts";
import { beatFile, nextBeat, readBeatState } from "./beat-times.ts";
import { deliveryTasks } from "./delivery.ts";
import { type Job, jobFile, readJobs } from "./job-files.ts";
import type { BackgroundTask, TaskContext } from "./task.ts";

const BEAT_REST_MS = 1000;

type Warn = (text: string) => void;

/** The tasks of one session or of all, due or not. Deliveries belong to no session. */
export async function findTasks(context: TaskContext, only: string | undefined, warn: Warn): Promise<BackgroundTask[]> {
  const { runtime, config, isOnce } = context;
  const { state } = runtime.paths;
  const isOurs = ({ session }: { session: string }): boolean => (only ?? session) === session;
  const { jobs, damaged } = readJobs(state);
  for (const id of damaged)
    warn(`${jobFile(state, id)} is damaged, and is not run. Remove it with: agent jobs cancel ${id}`);
  return [
    ...(config.heartbeat && isOurs(config.heartbeat) ? [await beatTask(context, config.heartbeat, warn)] : []),
    ...jobs.filter(isOurs).map((job) => jobTask(context, job)),
    // A runner that a timer started will not be there when a failed delivery comes due.
    ...deliveryTasks(runtime).map((task) => (isOnce ? { ...task, dueAt: 0 } : task)),
  ];
}

async function beatTask(context: TaskContext, heartbeat: HeartbeatConfig, warn: Warn): Promise<BackgroundTask> {
  const state = readBeatState(beatFile(context.runtime.paths.state, heartbeat));
  const dueAt = await nextBeat(heartbeat, state, context.isOnce).catch((error) => {
    warn(`there are no beats until this is mended: ${messageOf(error)}`);
    return Number.POSITIVE_INFINITY;
  });
  return {
    ...turnIn(context, heartbeat.session, dueAt),
    key: "heartbeat",
    restMs: BEAT_REST_MS,
    run: async (current) => (await import("./run-beat.ts")).runBeat(current, heartbeat),
  };
}

/** A job that is marked as running is due at once, to find out whether its runner has died. */
const jobTask = (context: TaskContext, { id, session, due, running }: Job): BackgroundTask => ({
  ...turnIn(context, session, running ? 0 : Date.parse(due)),
  key: `job ${id}`,
  run: async (current) => (await import("./run-job.ts")).runJob(current, id),
});

const turnIn = ({ runtime }: TaskContext, session: string, dueAt: number) => ({
  lane: `session ${session}`,
  dueAt,
  isHeld: dueAt <= Date.now() && attempt(() => openPause(sessionFiles(runtime.paths, session).log)) !== undefined,
});
