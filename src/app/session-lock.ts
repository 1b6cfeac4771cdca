/** For commands that work on a session and need no model. */
import { lockLog, mend } from "../agent/open.ts";
import { configFlags } from "../agent/setup.ts";
import type { Config } from "../config/schema.ts";
import { type History, readHistory } from "../context/history.ts";
import type { NoticeTopic } from "../core/events.ts";
import type { Log } from "../store/log.ts";
import { type SessionFiles, sessionFiles } from "../store/paths.ts";
import type { Caller } from "./report.ts";

export interface Session {
  name: string;
  config: Config;
  files: SessionFiles;
}

/** The session that the caller means, or another by name. */
export async function sessionOf({ runtime, options }: Caller, name?: string): Promise<Session> {
  const { config } = await runtime.loadConfig(configFlags(options));
  return { name: name ?? config.session, config, files: sessionFiles(runtime.paths, name ?? config.session) };
}

/** Runs work under a session's lock, and syncs what it appended. */
export async function withSessionLock<T>(
  caller: Caller,
  session: Session,
  work: (log: Log) => T | Promise<T>,
): Promise<T> {
  const log = await lockLog({ ...caller, ...session, notify: notifier(caller) });
  try {
    const result = await work(log);
    log.sync();
    return result;
  } finally {
    log.close();
  }
}

/** The newest turn that is still in the context, once whatever the log left open is closed. */
export function mendedHistory(caller: Caller, { files }: Session, log: Log): History {
  const history = readHistory(files.log, {}, { maxBytes: Number.POSITIVE_INFINITY, maxTurns: 1, withRejected: true });
  mend(history, log, { files, notify: notifier(caller) });
  return history;
}

const notifier =
  ({ front }: Caller) =>
  (topic: NoticeTopic, text: string): void =>
    front.onEvent?.({ type: "notice", topic, text });
