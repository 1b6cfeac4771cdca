/** What surrounds every turn: the lock and the deadline while it runs, and one result however it ends. */

import { tellHooks } from "../calls/hooks.ts";
import type { LoggedTurn, Spent } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import type { FrontEnd, TurnResult } from "../core/events.ts";
import { redactContent } from "../core/secrets.ts";
import { NO_LOG } from "../store/log.ts";
import { removeScratch } from "../store/output-folder.ts";
import { openBudget } from "./budget.ts";
import { endWith, failure } from "./failure.ts";
import { lockLog } from "./lock.ts";
import { openTurnWindow } from "./open-window.ts";
import type { TurnParts } from "./parts.ts";
import { openRecorder } from "./recorder.ts";
import { requestReply } from "./request-reply.ts";
import { hookScope } from "./scopes.ts";
import { endSteering } from "./steering.ts";
import { gatherToolkit, type Toolkit } from "./toolkit.ts";
import type { Outcome, Setup } from "./types.ts";

/** Runs the work, and turns an error into an outcome. The result is also sent to the front end as the last event. */
export async function withResultEvent(
  front: FrontEnd,
  spent: Spent,
  work: () => Promise<Outcome>,
): Promise<TurnResult> {
  const { status, text, ...rest } = await work().catch((error) => failure(error, front.signal));
  const result = { status, text, ...rest, usage: spent.usage };
  front.onEvent?.({ type: "result", ...result });
  return result;
}

/**
 * Runs the work of a turn under its lock. When this returns, all that the turn recorded is safely on disk.
 * The turn is a new one, unless `findResumed` gives a logged turn to go on with.
 */
export async function underLock(
  given: Setup,
  spent: Spent,
  work: (turn: TurnParts) => Promise<Outcome>,
  findResumed?: () => LoggedTurn | undefined,
): Promise<Outcome> {
  const log = given.options.history === false ? NO_LOG : await lockLog(given, given.options.lockWaitMs);
  const budget = openBudget(given, spent);
  const deadline = budget.withDeadline(given.signal);
  const setup = { ...given, signal: deadline.signal };
  let toolkit: Toolkit;
  let outcome: Outcome;
  try {
    toolkit = await gatherToolkit(setup);
    const recorder = openRecorder(setup, log, findResumed?.());
    const asker = { setup, toolkit, budget };
    const window = openTurnWindow(
      setup,
      toolkit,
      recorder,
      async (request) => (await requestReply(asker, request)).reply,
    );
    const turn = { setup, toolkit, window, recorder, budget };
    outcome = redactContent(await work(turn).catch((error) => endWith(turn, error)), setup.secrets);
    // If the log has failed, the messages stay where the next turn finds them.
    attempt(() => endSteering(turn));
    setup.options.onEnd?.(recorder, outcome);
    recorder.sync();
  } finally {
    deadline.clear();
    log.close();
    removeScratch(given.files.output);
  }
  await tellHooks(hookScope(given, toolkit), "onResult", { ...outcome, usage: spent.usage });
  return outcome;
}
