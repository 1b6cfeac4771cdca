/** The part of a turn just after the lock: read the end of the log, mend it, and gather the toolkit. */

import type { Config } from "../config/schema.ts";
import { withoutSecrets } from "../config/secrets.ts";
import { HISTORY_BYTES, type History, noHistory, readHistory } from "../context/history.ts";
import { lastRound, standIns, unapproved } from "../context/rounds.ts";
import { MOST_BYTES_PER_TOKEN } from "../context/size.ts";
import type { Entry } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { FrontEnd, NoticeTopic } from "../core/events.ts";
import { count } from "../core/format.ts";
import { redact } from "../core/secrets.ts";
import { newId } from "../core/text.ts";
import type { Environment } from "../core/tool.ts";
import { isHeldAs } from "../store/lock.ts";
import { type Log, openLog } from "../store/log.ts";
import type { SessionFiles } from "../store/paths.ts";
import { readSkip } from "../store/skip.ts";
import type { Setup, Turn } from "./state.ts";
import { emptyToolkit, gatherToolkit } from "./toolkit.ts";

/** Names the locks that this process's ancestors hold, so that a nested command fails at once and does not wait. */
const HELD_LOCKS = "AGENT_HELD_LOCKS";

export interface Locker {
  runtime: { env: Environment };
  config: Config;
  files: SessionFiles;
  front: FrontEnd;
  notify(topic: NoticeTopic, text: string): void;
}

/** Throws `busy` if the turn that holds this conversation is waiting for us. */
export function refuseIfNested(env: Environment, files: SessionFiles): void {
  if (!env[HELD_LOCKS]?.split(" ").some((token) => token && isHeldAs(files.log, token))) return;
  throw new AgentError(
    "busy",
    "This command was started by the turn that holds the session. Use --session NAME or --no-history, with the key in config.yaml: commands do not inherit keys.",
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

/** A turn that has read its history and has its tools, and has recorded nothing yet. */
export async function openTurn(setup: Setup, log: Log): Promise<Turn> {
  const { runtime, options, files, model, secrets, session, folder, signal } = setup;
  const fixedWindow = setup.endpoint.contextTokens;
  const skip = readSkip(files.skip, model);
  const maxBytes = Math.max(HISTORY_BYTES, Math.ceil((fixedWindow ?? 0) * MOST_BYTES_PER_TOKEN));
  const inherited = options.child?.parent.env ?? withoutSecrets(runtime.env, secrets);
  const turn: Turn = {
    ...setup,
    ...emptyToolkit(setup),
    id: newId(),
    log,
    history: options.history === false ? noHistory() : readHistory(files.log, skip, { maxBytes }),
    skip,
    fixedWindow,
    entries: [],
    env: { ...inherited, [HELD_LOCKS]: [inherited[HELD_LOCKS], log.token].filter(Boolean).join(" ") || undefined },
    refused: new Set(),
    repeats: new Map(),
    startedAt: performance.now() - setup.spent.seconds * 1000,
    hookContext: { session, folder, model, signal, agent: options.child?.id },
    record(...entries: Entry[]) {
      const masked = redact(entries, secrets);
      log.append(...masked);
      turn.entries.push(...masked);
    },
  };
  return Object.assign(turn, await gatherToolkit(turn));
}

const MOST_DAMAGE_NOTED = 10_000;

/** Closes what the last turn left open, and warns once of damaged lines. No call is ever run again. */
export function mend(history: History, log: Log, { files, notify }: Pick<Locker, "files" | "notify">): void {
  const round = lastRound(history.last?.entries ?? []);
  const entries: Entry[] = round?.pause ? unapproved(round) : standIns(round);
  if (round?.pause) notify("repair", "The calls that waited for approval were closed as not approved.");
  else if (entries.length)
    notify("repair", `The last turn was cut short. Marked ${count(entries.length, "call")} as not finished.`);
  if (history.damaged.length) {
    notify(
      "warning",
      `Skipped ${count(history.damaged.length, "damaged line")} in ${files.log} (from byte ${history.damaged.at(-1)}).`,
    );
    entries.push({ kind: "damage", offsets: history.damaged.slice(0, MOST_DAMAGE_NOTED) });
  }
  log.append(...entries);
  const kept = history.turns.at(-1);
  if (kept && kept.id === history.last?.id) kept.entries = [...kept.entries, ...entries];
}
