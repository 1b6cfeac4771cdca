/** Tells a turn's child processes which locks it holds, so that an agent among them never waits for its own parent. */

import { withoutSecrets } from "../config/child-environment.ts";
import { AgentError } from "../core/errors.ts";
import type { Environment } from "../core/tool.ts";
import { isHeldAs } from "../store/lock-folder.ts";
import type { SessionFiles } from "../store/paths.ts";
import type { Setup } from "./types.ts";

/** Names the locks that this process's ancestors hold, so that a nested command fails at once and does not wait. */
const HELD_LOCKS = "AGENT_HELD_LOCKS";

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

/** The environment with one more lock named as held. */
export function withHeldLock(env: Environment, lockToken?: string): Environment {
  return { ...env, [HELD_LOCKS]: [env[HELD_LOCKS], lockToken].filter(Boolean).join(" ") || undefined };
}

/** The environment for a turn's child processes: it has no secrets, and names the locks that are held. */
export function childEnvironment({ runtime, options, secrets }: Setup, lockToken?: string): Environment {
  const inherited = options.child?.parent.env ?? withoutSecrets(runtime.env, secrets);
  return withHeldLock(inherited, lockToken);
}
