import { attempt, messageOf } from "../../core/errors.ts";
import { openPause } from "../../store/log-turns.ts";
import { sessionFiles } from "../../store/paths.ts";
import { beatFile, nextBeat, readBeatState } from "./beat-times.ts";
import { deliveryTasks } from "./delivery.ts";
import { jobFile, readJobs } from "./job-files.ts";
import type { BackgroundTask, TaskContext } from "./task.ts";

const BEAT_REST_MS = 1000;

/** The tasks of one session or of all, due or not. Deliveries belong to no session. */
export async function findTasks(
  { runtime, config, isOnce }: TaskContext,
  only: string | undefined,
  warn: (text: string) => void,
): Promise<BackgroundTask[]> {
  const { state } = runtime.paths;
  const { jobs, damaged } = readJobs(state);
  const { heartbeat } = config;
  for (const id of damaged)
    warn(`${jobFile(state, id)} is damaged, and is not run. Remove it with: agent jobs cancel ${id}`);
  const turns: (BackgroundTask & { session: string })[] = jobs.map(({ id, session, due, running }) => ({
    key: `job ${id}`,
    lane: `session ${session}`,
    session,
    dueAt: running ? 0 : Date.parse(due),
    run: async (context) => (await import("./run-job.ts")).runJob(context, id),
  }));
  if (heartbeat && (only ?? heartbeat.session) === heartbeat.session) {
    const never = (error: unknown): number => {
      warn(`there are no beats until this is mended: ${messageOf(error)}`);
      return Number.POSITIVE_INFINITY;
    };
    turns.unshift({
      key: "heartbeat",
      restMs: BEAT_REST_MS,
      lane: `session ${heartbeat.session}`,
      session: heartbeat.session,
      dueAt: await nextBeat(heartbeat, readBeatState(beatFile(state, heartbeat)), isOnce).catch(never),
      run: async (context) => (await import("./run-beat.ts")).runBeat(context, heartbeat),
    });
  }
  const waitsForPerson = ({ session, dueAt }: (typeof turns)[number]): boolean =>
    dueAt <= Date.now() && attempt(() => openPause(sessionFiles(runtime.paths, session).log)) !== undefined;
  const ours = turns.filter(({ session }) => (only ?? session) === session);
  // A runner that a timer started will not be there when a failed delivery comes due.
  const deliveries = deliveryTasks(runtime).map((task) => (isOnce ? { ...task, dueAt: 0 } : task));
  return [...ours.map((task) => ({ ...task, isHeld: waitsForPerson(task) })), ...deliveries];
}
