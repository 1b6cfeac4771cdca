/** The turn. The chat, `ask`, background jobs, sub-agents and the library all call it. */

import cutOff from "../../prompts/notes/cut-off.md?raw";
import stepLimit from "../../prompts/notes/step-limit.md?raw";
import { checkCalls, needingApproval, runRound } from "../calls/round.ts";
import { type LoggedTurn, ofKind, type PendingCall, type ToolCallEntry } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { FrontEnd, TurnResult } from "../core/events.ts";
import { count } from "../core/format.ts";
import type { Reply } from "../core/model.ts";
import { lastRound, neverStarted } from "../core/rounds.ts";
import { fill, newId } from "../core/text.ts";
import { answer } from "./answer.ts";
import { askModel } from "./ask-model.ts";
import { askServer } from "./ask-server.ts";
import { nothingSpent } from "./budget.ts";
import { pointToEarlierTurns } from "./earlier-turns.ts";
import { leaveOutRejected } from "./failure.ts";
import { underLock, withResultEvent } from "./lifecycle.ts";
import { type Composed, compose, type Question } from "./message.ts";
import type { TurnParts } from "./parts.ts";
import { repairLog, turnToRepair } from "./repair.ts";
import { ownChangeLog, roundScope, turnHandle } from "./scopes.ts";
import { setUp } from "./setup.ts";
import { acceptSteering, closeUnlessSteered, takeSteering } from "./steering.ts";
import { settingsOf } from "./stored-settings.ts";
import type { Outcome, Runtime, TurnOptions } from "./types.ts";
import { situationOf, userEntry } from "./user-entry.ts";

/** Runs one turn to its end. It never throws: every failure is a result, and the last event. */
export function runTurn(
  runtime: Runtime,
  question: Question,
  options: TurnOptions,
  front: FrontEnd,
): Promise<TurnResult> {
  const spent = options.spent ?? nothingSpent();
  return withResultEvent(front, spent, async () => {
    const setup = await askServer(await setUp(runtime, options, front));
    const message = await compose(setup, question);
    return underLock(setup, spent, (turn) => begin(turn, message));
  });
}

/** Repairs the log, records the message and goes to work. */
export async function begin(turn: TurnParts, message: Composed): Promise<Outcome> {
  const { setup, recorder } = turn;
  const { origin } = setup.options;
  const last = turnToRepair(setup);
  if (origin && origin !== "agent" && lastRound(last?.entries ?? [])?.pause) {
    throw new AgentError("busy", "A turn in this session waits for approval, and only a person may close it.");
  }
  const situation = await situationOf(setup, last);
  await prepareNewTurn(turn, last);
  recorder.record({ ...userEntry(setup, recorder.turnId, message), ...situation, sender: setup.options.child?.sender });
  announce(turn);
  return converse(turn);
}

/** Every new turn does this before it records anything of its own, so that the last turn's remains stay with that turn. */
export async function prepareNewTurn(turn: TurnParts, last: LoggedTurn | undefined): Promise<void> {
  if (!last?.id) pointToEarlierTurns(turn.setup);
  // What a killed command changed belongs to the last turn of this log, whoever sends the new message.
  for (const start of turn.toolkit.starters) await start({ ...turnHandle(turn), changeLog: ownChangeLog(turn) });
  repairLog(turn, last);
}

/** Tells the front end that the turn is in the log. From here on it can be steered. */
export function announce(turn: TurnParts): void {
  const { setup, recorder } = turn;
  acceptSteering(turn);
  recorder.emit({ type: "turn_start", turn: recorder.turnId, session: setup.session, model: setup.model });
}

/** Asks the model and runs its calls, until it answers or a limit is reached. */
export async function converse(turn: TurnParts): Promise<Outcome> {
  while (turn.budget.hasStepsLeft()) {
    for (const text of turn.toolkit.takeNews()) turn.recorder.record({ kind: "note", text });
    takeSteering(turn);
    const reply = await askModel(turn);
    if (reply.stop !== "done") return endEarly(turn, reply);
    const calls = ofKind(reply.parts, "tool_call");
    const outcome = calls.length ? await act(turn, calls) : await answer(turn, reply);
    if (outcome && (outcome.pause || closeUnlessSteered(turn))) return outcome;
  }
  return endAtStepLimit(turn);
}

/** Runs a round, or pauses all of it if a call needs an approval that nobody is there to give. */
async function act(turn: TurnParts, calls: ToolCallEntry[]): Promise<Outcome | undefined> {
  const { front, options } = turn.setup;
  const scope = roundScope(turn);
  const checked = await checkCalls(scope, calls);
  const pending = front.approve || options.child ? [] : await needingApproval(scope, checked);
  if (pending.length) return pause(turn, pending);
  await runRound(scope, checked);
  turn.budget.countStep();
  return undefined;
}

function pause({ setup, recorder, budget }: TurnParts, calls: PendingCall[]): Outcome {
  const id = newId();
  const time = new Date().toISOString();
  recorder.record({ kind: "pause", id, time, calls, settings: settingsOf(setup), spent: budget.spent() });
  return {
    status: "awaiting_approval",
    text: "",
    pause: { id: setup.options.history === false ? undefined : id, calls },
  };
}

/** Lets the model say where things stand, with no more calls. */
async function endAtStepLimit(turn: TurnParts): Promise<never> {
  const { steps } = turn.budget.spent();
  takeSteering(turn);
  turn.recorder.record({ kind: "note", text: fill(stepLimit, { steps }) });
  await askModel(turn, true);
  throw new AgentError(
    "limit",
    `Stopped after ${count(steps, "tool round")}. Ask the agent to go on, or raise --max-steps.`,
  );
}

/** Ends a turn whose reply was refused or cut off. None of that reply's calls run. */
function endEarly({ recorder }: TurnParts, { parts, stop, refusal }: Reply): never {
  const isRefusal = stop === "refused";
  recorder.record(
    ...ofKind(parts, "tool_call").map(({ id }) => neverStarted(id, isRefusal ? undefined : fill(cutOff))),
  );
  if (!isRefusal)
    throw new AgentError(
      "limit",
      "The reply was cut off at the model's output limit. Ask it to go on, or raise max_output_tokens.",
      "cut_off",
    );
  if (refusal) recorder.record({ kind: "assistant", text: refusal, phase: "final_answer" });
  leaveOutRejected(recorder);
  throw new AgentError(
    "failed",
    `The model refused${refusal ? `: ${refusal}` : "."} Word the request differently.`,
    "refused",
  );
}
