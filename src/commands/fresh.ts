import type { Caller, Report } from "../turn/caller.ts";
import { repairSession, sessionOf, withSessionLock } from "../turn/session-lock.ts";

/** Makes a fresh start. */
export async function startFresh(caller: Caller): Promise<Report> {
  const session = await sessionOf(caller);
  await withSessionLock(caller, session, (log) => {
    repairSession(caller, session, log);
    log.append({ kind: "new", time: new Date().toISOString() });
  });
  return {
    data: { session: session.name },
    changesContext: true,
    text: "Made a fresh start. The log keeps everything.",
  };
}
