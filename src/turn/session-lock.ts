/** For commands that work on a session and need no model. */

import type { Config } from "../config/schema.ts";
import { ofKind } from "../core/entries.ts";
import type { NoticeTopic } from "../core/events.ts";
import type { Log } from "../store/log.ts";
import { type SessionFiles, sessionFiles } from "../store/paths.ts";
import type { Caller } from "./caller.ts";
import { lockLog } from "./lock.ts";
import { lastTurn, repair } from "./repair.ts";
import { configFlags } from "./setup.ts";

export interface Session {
  name: string;
  config: Config;
  files: SessionFiles;
  /** The root of the project that the caller works in. */
  project?: string;
}

/** The session that the caller means, or another by name. */
export async function sessionOf({ runtime, options }: Caller, name?: string): Promise<Session> {
  const { config, project } = await runtime.loadConfig(configFlags(options));
  return { name: name ?? config.session, config, project, files: sessionFiles(runtime.paths, name ?? config.session) };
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

/** Runs work under the locks of several of a session's conversations, taken in order. */
export function withLocks<T>(
  caller: Caller,
  session: Session,
  [files, ...rest]: SessionFiles[],
  work: (logs: Map<SessionFiles, Log>) => Promise<T>,
): Promise<T> {
  if (!files) return work(new Map());
  return withSessionLock(caller, { ...session, files }, (log) =>
    withLocks(caller, session, rest, (logs) => work(logs.set(files, log))),
  );
}

/** Closes what the session's last turn left open. */
export function repairSession(caller: Caller, { files }: Session, log: Log): void {
  const last = lastTurn(files.log);
  const noted = new Set(ofKind(last?.entries ?? [], "damage").flatMap(({ offsets }) => offsets));
  const damaged = last?.damaged.filter((offset) => !noted.has(offset)) ?? [];
  repair(log, last, damaged, { files, notify: notifier(caller) });
}

const notifier =
  ({ front }: Caller) =>
  (topic: NoticeTopic, text: string): void =>
    front.onEvent?.({ type: "notice", topic, text });
