import { attempt, messageOf } from "../core/errors.ts";
import { jobFile, readJobs } from "../store/jobs.ts";
import { openPause } from "../store/log-reader.ts";
import { sessionFiles } from "../store/paths.ts";
import { beatFile, nextBeat, readBeatState } from "./beat-times.ts";
import { deliveryDuties } from "./delivery.ts";
import type { Duty, Shift } from "./shift.ts";

const BEAT_REST_MS = 1000;

/** The duties of one session or of all, due or not. Deliveries belong to no session. */
export async function findDuties(
  { runtime, config, isOnce }: Shift,
  only: string | undefined,
  warn: (text: string) => void,
): Promise<Duty[]> {
  const { state } = runtime.paths;
  const { jobs, damaged } = readJobs(state);
  const { heartbeat } = config;
  for (const id of damaged)
    warn(`${jobFile(state, id)} is damaged, and is not run. Remove it with: agent jobs cancel ${id}`);
  const turns: (Duty & { session: string })[] = jobs.map(({ id, session, due, running }) => ({
    key: `job ${id}`,
    lane: `session ${session}`,
    session,
    dueAt: running ? 0 : Date.parse(due),
    run: async (shift) => (await import("./job.ts")).runJob(shift, id),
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
      run: async (shift) => (await import("./heartbeat.ts")).runBeat(shift, heartbeat),
    });
  }
  const waitsForPerson = ({ session, dueAt }: (typeof turns)[number]): boolean =>
    dueAt <= Date.now() && attempt(() => openPause(sessionFiles(runtime.paths, session).log)) !== undefined;
  const ours = turns.filter(({ session }) => (only ?? session) === session);
  // A runner that a timer started will not be there when a failed delivery comes due.
  const deliveries = deliveryDuties(runtime).map((duty) => (isOnce ? { ...duty, dueAt: 0 } : duty));
  return [...ours.map((duty) => ({ ...duty, isHeld: waitsForPerson(duty) })), ...deliveries];
}
