/** Goes on with a turn that is in the log: one that paused for approval, or one whose provider failed. */

import { existsSync } from "node:fs";
import { runRound } from "../calls/round.ts";
import { howToAnswer } from "../core/describe.ts";
import type { LoggedTurn, PauseEntry } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { FrontEnd, Pause, PauseAnswer, TurnResult } from "../core/events.ts";
import { lastRound, openCalls } from "../core/rounds.ts";
import { openPause } from "../store/log-turns.ts";
import { type Paths, sessionFiles, sessionNames } from "../store/paths.ts";
import { askServer } from "./ask-server.ts";
import { nothingSpent } from "./budget.ts";
import { underLock, withResultEvent } from "./lifecycle.ts";
import type { TurnParts } from "./parts.ts";
import { applyAnswer } from "./paused-calls.ts";
import { lastTurn } from "./repair.ts";
import { roundScope } from "./scopes.ts";
import { configFlags, setUp } from "./setup.ts";
import { storedSettings } from "./stored-settings.ts";
import { announce, begin, converse } from "./turn.ts";
import type { Outcome, Runtime, Setup, TurnOptions } from "./types.ts";

/** The pauses that wait, in one session or in all. */
export function findPauses(paths: Paths, session?: string): (Pause & PauseEntry)[] {
  return (session ? [session] : sessionNames(paths)).flatMap((name) => {
    const pause = openPause(sessionFiles(paths, name).log);
    return pause ? { ...pause, session: name } : [];
  });
}

/** Answers a pause and finishes its turn, with the settings and the budget that it had. */
export function resumeTurn(
  runtime: Runtime,
  given: PauseAnswer,
  options: TurnOptions,
  front: FrontEnd,
): Promise<TurnResult> {
  const spent = nothingSpent();
  return withResultEvent(front, spent, async () => {
    const { session } = (await runtime.loadConfig(configFlags({ session: options.session, folder: options.folder })))
      .config;
    const pause = findPauses(runtime.paths, given.id ? undefined : session).find(
      ({ id }) => !given.id || id === given.id,
    );
    const others = pause || given.id ? [] : findPauses(runtime.paths).slice(0, 5);
    const gone = new AgentError(
      "failed",
      [
        `Nothing waits for approval ${given.id ? `under the id ${given.id}` : `in the session "${session}"`}. See: agent pending`,
        ...others.map(
          ({ id, session, settings }) => `A turn waits in "${session}", in ${settings.folder}. ${howToAnswer(id)}`,
        ),
      ].join("\n"),
    );
    if (!pause) throw gone;
    Object.assign(spent, pause.spent);
    const modeBefore = options.currentMode?.();
    const settings: TurnOptions = {
      ...storedSettings(pause.settings),
      session: pause.session,
      yes: options.yes,
      // The turn keeps its own mode until the person switches.
      currentMode: () => (options.currentMode?.() === modeBefore ? undefined : options.currentMode?.()),
    };
    // A pause can be refused even if its folder or its config file has gone.
    if (!given.approved && settings.configFile && !existsSync(settings.configFile)) settings.configFile = undefined;
    const setup = await setUp(runtime, settings, front, { needsFolder: given.approved });
    const work = async (turn: TurnParts): Promise<Outcome> => {
      const { recorder, budget } = turn;
      const round = lastRound(recorder.entries());
      if (!round) throw gone;
      const scope = roundScope(turn);
      const waiting = openCalls(round).map(({ call }) => call);
      const calls = await applyAnswer(scope, waiting, pause.calls, given);
      announce(turn);
      recorder.record({ kind: "resume", id: pause.id, approved: given.approved });
      recorder.sync();
      await runRound(scope, calls);
      budget.countStep();
      return converse(turn);
    };
    const stillWaits = ({ entries }: LoggedTurn): boolean => lastRound(entries)?.pause?.id === pause.id;
    return underLock(await askServer(setup), spent, work, () => lastTurnIf(setup, stillWaits));
  });
}

/**
 * Asks the model again in a turn that failed. Its calls have their results, so none runs twice.
 * If the conversation has moved on since, `otherwise` starts a new turn, which sees what the failed one did.
 */
export function continueTurn(
  runtime: Runtime,
  id: string,
  otherwise: string,
  options: TurnOptions,
  front: FrontEnd,
): Promise<TurnResult> {
  const spent = options.spent ?? nothingSpent();
  const work = (turn: TurnParts): Promise<Outcome> => {
    if (!turn.recorder.entries().length) return begin(turn, { text: otherwise, images: [] });
    announce(turn);
    return converse(turn);
  };
  return withResultEvent(front, spent, async () => {
    const setup = await askServer(await setUp(runtime, options, front));
    return underLock(setup, spent, work, () => lastTurnIf(setup, (last) => last.id === id && isInContext(last)));
  });
}

function lastTurnIf({ files }: Setup, isWanted: (last: LoggedTurn) => boolean): LoggedTurn | undefined {
  const last = lastTurn(files.log);
  return last && isWanted(last) ? last : undefined;
}

/** For the log's last turn only, where any marker that takes it out of the context is among its own entries. */
const isInContext = ({ id, entries }: LoggedTurn): boolean =>
  !entries.some(
    (entry) =>
      entry.kind === "new" ||
      (entry.kind === "exclude" && entry.turn === id) ||
      (entry.kind === "summary" && !entry.before),
  );
