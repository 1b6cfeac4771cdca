/** Takes a conversation's lock, and keeps the front end informed of it. */

import type { Config } from "../config/schema.ts";
import type { FrontEnd, NoticeTopic } from "../core/events.ts";
import type { Environment } from "../core/tool.ts";
import { type Log, openLog } from "../store/log.ts";
import type { SessionFiles } from "../store/paths.ts";
import { refuseIfNested } from "./held-locks.ts";

interface Locker {
  runtime: { env: Environment };
  config: Config;
  files: SessionFiles;
  front: FrontEnd;
  notify(topic: NoticeTopic, text: string): void;
}

/** Opens the log for appending, once the lock is ours. */
export async function lockLog({ runtime, config, files, front, notify }: Locker, waitMs?: number): Promise<Log> {
  refuseIfNested(runtime.env, files);
  const log = await openLog(files.log, {
    timeoutMs: waitMs ?? config.limits.lock_timeout_seconds * 1000,
    signal: front.signal,
    onWait: (holder) => notify("lock", `Waiting for the session, which is held by ${holder}.`),
  });
  front.onLock?.(true);
  return {
    ...log,
    close() {
      front.onLock?.(false);
      log.close();
    },
  };
}
