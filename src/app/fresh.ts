import type { Caller, Report } from "./report.ts";
import { mendedHistory, sessionOf, withSessionLock } from "./session-lock.ts";

/** Starts a fresh context. */
export async function startFresh(caller: Caller): Promise<Report> {
  const session = await sessionOf(caller);
  await withSessionLock(caller, session, (log) => {
    mendedHistory(caller, session, log);
    log.append({ kind: "new", time: new Date().toISOString() });
  });
  return {
    data: { session: session.name },
    changesContext: true,
    text: "Started a fresh context. The log keeps everything.",
  };
}
