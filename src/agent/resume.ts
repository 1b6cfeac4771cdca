/** Goes on with a turn that is in the log: one that paused for approval, or one whose provider failed. */
import { lastRound, openCalls } from "../context/rounds.ts";
import type { PauseEntry, PendingCall, ToolCallEntry } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { FrontEnd, Pause, PauseAnswer, TurnResult } from "../core/events.ts";
import { asArray, isObject } from "../core/json.ts";
import { openPause, turnsBackward } from "../store/log-reader.ts";
import { type Paths, sessionFiles, sessionNames } from "../store/paths.ts";
import { reported, underLock } from "./frame.ts";
import { type CheckedCall, checkCall, refusedByUser } from "./permit.ts";
import { runRound } from "./round.ts";
import type { Runtime } from "./runtime.ts";
import { askServer, configFlags, nothingSpent, setUp } from "./setup.ts";
import type { Turn, TurnOptions } from "./state.ts";
import { announce, begin, converse } from "./turn.ts";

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
  return reported(front, spent, async () => {
    const { session } = (await runtime.loadConfig(configFlags({ session: options.session }))).config;
    const pause = findPauses(runtime.paths, given.id ? undefined : session).find(
      ({ id }) => !given.id || id === given.id,
    );
    const gone = new AgentError(
      "failed",
      `Nothing waits for approval ${given.id ? `under the id ${given.id}` : `in the session "${session}"`}. See: agent pending`,
    );
    if (!pause) throw gone;
    Object.assign(spent, pause.spent);
    const setup = await setUp(runtime, { ...pause.settings, session: pause.session, yes: options.yes }, front, spent);
    return underLock(await askServer(setup), async (turn) => {
      const last = lastTurn(turn);
      const round = lastRound(last.entries);
      if (round?.pause?.id !== pause.id) throw gone;
      const calls = await answered(
        turn,
        openCalls(round).map(({ call }) => call),
        pause.calls,
        given,
      );
      adopt(turn, last);
      turn.record({ kind: "resume", id: pause.id, approved: given.approved });
      turn.log.sync();
      return (await runRound(turn, calls, { mayPause: false })) ?? converse(turn);
    });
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
  return reported(front, spent, async () =>
    underLock(await askServer(await setUp(runtime, options, front, spent)), (turn) => {
      const last = lastTurn(turn);
      if (last.id !== id || turn.history.turns.at(-1)?.id !== id) return begin(turn, { text: otherwise, images: [] });
      adopt(turn, last);
      return converse(turn);
    }),
  );
}

function lastTurn({ files }: Turn): Pick<Turn, "id" | "entries"> {
  for (const last of turnsBackward(files.log)) return last;
  return { id: "", entries: [] };
}

/** Makes the log's last turn the current one. */
function adopt(turn: Turn, { id, entries }: Pick<Turn, "id" | "entries">): void {
  Object.assign(turn, { id, entries });
  turn.history.turns = turn.history.turns.filter((earlier) => earlier.id !== id);
  announce(turn);
}

/**
 * The round's calls with the answer applied.
 * They meet the hooks and the rules again, and what runs is what was shown.
 */
async function answered(
  turn: Turn,
  calls: ToolCallEntry[],
  pending: PendingCall[],
  { approved, reason, arguments: written }: PauseAnswer,
): Promise<CheckedCall[]> {
  const edits = written === undefined ? [] : isObject(written) ? [written] : asArray(written);
  if (written !== undefined && edits.length !== pending.length) {
    throw new AgentError(
      "usage",
      `The new arguments must be ${pending.length === 1 ? "one JSON object" : `a list of ${pending.length} objects, one for each call that waits`}.`,
    );
  }
  const checked: CheckedCall[] = [];
  for (const [position, call] of calls.entries()) {
    const index = pending.findIndex((each) => each.position === position);
    const edit = edits[index];
    const result = index >= 0 && !approved ? refusedByUser(call, reason) : await checkCall(turn, call, edit);
    const shown = pending[index]?.arguments;
    if (shown && "status" in result && result.status === "error")
      throw new AgentError("usage", `${result.output} The turn still waits.`);
    checked.push(
      shown && "tool" in result
        ? { ...result, args: edit ? result.args : shown, isApproved: true, isEdited: edit !== undefined }
        : result,
    );
  }
  return checked;
}
