/** Undo, redo and diff all reach into a session's own conversation and those of its sub-agents. */
import type { Log } from "../../store/log.ts";
import { logSize } from "../../store/log-reader.ts";
import type { SessionFiles } from "../../store/paths.ts";
import type { Caller } from "../../turn/caller.ts";
import { type Session, withLocks } from "../../turn/session-lock.ts";
import { recoverChanges } from "./command-changes.ts";

/** The files of the session's sub-agents. */
export async function innerConversations({ runtime }: Caller, { files }: Session): Promise<SessionFiles[]> {
  const found = await Promise.all(runtime.features.map((each) => each.conversationsIn?.(files)));
  return found.flatMap((each) => each ?? []);
}

/**
 * Runs work under all of a session's locks, once the changes of killed commands are logged.
 * For a session with no conversation it returns undefined, as taking the lock would create the session.
 */
export async function withConversations<T>(
  caller: Caller,
  session: Session,
  work: (logs: Map<SessionFiles, Log>, inner: SessionFiles[]) => Promise<T>,
): Promise<T | undefined> {
  if (!logSize(session.files.log) && !(await innerConversations(caller, session)).length) return undefined;
  return withLocks(caller, session, [session.files], async (own) => {
    // The turn that we waited for may have made more of them.
    const inner = await innerConversations(caller, session);
    return withLocks(caller, session, inner, async (others) => {
      const logs = new Map([...own, ...others]);
      for (const [files, log] of logs) {
        const record = (changes: Parameters<Log["append"]>): void => {
          for (const change of changes) log.append(change);
        };
        await recoverChanges(caller.runtime, { files, record });
      }
      return work(logs, inner);
    });
  });
}
