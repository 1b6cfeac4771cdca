/** Takes a conversation's lock, and tells child processes which locks are held for them. */

import { withoutSecrets } from "../config/child-environment.ts";
import type { Config } from "../config/schema.ts";
import { AgentError } from "../core/errors.ts";
import type { FrontEnd, NoticeTopic } from "../core/events.ts";
import type { Environment } from "../core/tool.ts";
import { isHeldAs } from "../store/lock.ts";
import { type Log, openLog } from "../store/log.ts";
import type { SessionFiles } from "../store/paths.ts";
import type { Setup } from "./types.ts";

/** Names the locks that this process's ancestors hold, so that a nested command fails at once and does not wait. */
const HELD_LOCKS = "AGENT_HELD_LOCKS";

export interface Locker {
  runtime: { env: Environment };
  config: Config;
  files: SessionFiles;
  front: FrontEnd;
  notify(topic: NoticeTopic, text: string): void;
}

/** True in a command that a turn of any session has started. */
export const isStartedByTurn = (env: Environment): boolean => Boolean(env[HELD_LOCKS]);

/** Throws `busy` if the turn that holds this conversation is waiting for us. */
export function refuseIfNested(env: Environment, files: SessionFiles): void {
  if (!env[HELD_LOCKS]?.split(" ").some((token) => token && isHeldAs(files.log, token))) return;
  throw new AgentError(
    "busy",
    "This command was started by the turn that holds the session. Use --session NAME or --no-history.",
  );
}

/** Takes a conversation's lock and opens its log. */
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

/** The environment for a turn's child processes: it has no secrets, and names the locks that are held. */
export function childEnvironment({ runtime, options, secrets }: Setup, lockToken?: string): Environment {
  const inherited = options.child?.parent.env ?? withoutSecrets(runtime.env, secrets);
  return withHeldLock(inherited, lockToken);
}

/** The environment with one more lock named as held. */
export function withHeldLock(env: Environment, lockToken?: string): Environment {
  return { ...env, [HELD_LOCKS]: [env[HELD_LOCKS], lockToken].filter(Boolean).join(" ") || undefined };
}
