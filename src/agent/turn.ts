/** The turn. The chat, `ask`, background jobs, sub-agents and the library all call it. */

import cutOff from "../../prompts/notes/cut-off.md?raw";
import stepLimit from "../../prompts/notes/step-limit.md?raw";
import { lastRound, neverStarted } from "../context/rounds.ts";
import { LOG_VERSION, ofKind, type UserEntry } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { FrontEnd, TurnResult } from "../core/events.ts";
import { count } from "../core/format.ts";
import type { Reply } from "../core/model.ts";
import { fill } from "../core/text.ts";
import { answer } from "./answer.ts";
import { askModel } from "./ask-model.ts";
import { leaveOut, reported, underLock } from "./frame.ts";
import { type Composed, compose, type Question, storeImages } from "./message.ts";
import { mend } from "./open.ts";
import { checkCalls, runRound } from "./round.ts";
import type { Runtime } from "./runtime.ts";
import { askServer, nothingSpent, setUp } from "./setup.ts";
import type { Outcome, Turn, TurnOptions } from "./state.ts";

/** Runs one turn to its end. It never throws: every failure is a result, and the last event. */
export function runTurn(
  runtime: Runtime,
  question: Question,
  options: TurnOptions,
  front: FrontEnd,
): Promise<TurnResult> {
  const spent = options.spent ?? nothingSpent();
  return reported(front, spent, async () => {
    const setup = await askServer(await setUp(runtime, options, front, spent));
    const message = await compose(setup, question);
    return underLock(setup, (turn) => begin(turn, message));
  });
}

/** Mends the log, records the message and goes to work. */
export async function begin(turn: Turn, message: Composed): Promise<Outcome> {
  const { origin } = turn.options;
  if (origin && origin !== "agent" && lastRound(turn.history.last?.entries ?? [])?.pause) {
    throw new AgentError("busy", "A turn in this session waits for approval, and only a person may close it.");
  }
  for (const start of turn.starters) await start();
  mend(turn.history, turn.log, turn);
  turn.record(userEntry(turn, message));
  announce(turn);
  return converse(turn);
}

/** Tells the front end that the turn is in the log. */
export const announce = (turn: Turn): void =>
  turn.emit({ type: "turn_start", turn: turn.id, session: turn.session, model: turn.model });

/** Asks the model and runs its calls, until it answers or a limit is reached. */
export async function converse(turn: Turn): Promise<Outcome> {
  while (turn.spent.steps < turn.config.limits.max_steps) {
    const reply = await askModel(turn);
    const calls = ofKind(reply.parts, "tool_call");
    if (reply.stop !== "done") return endEarly(turn, reply);
    const outcome = calls.length ? await runRound(turn, await checkCalls(turn, calls)) : await answer(turn, reply);
    if (outcome) return outcome;
  }
  const { steps } = turn.spent;
  turn.record({ kind: "note", text: fill(stepLimit, { steps }) });
  await askModel(turn, true);
  throw new AgentError(
    "limit",
    `Stopped after ${count(steps, "tool round")}. Ask the agent to go on, or raise --max-steps.`,
  );
}

/** The entry that starts a turn. */
export function userEntry(turn: Turn, message: Composed): UserEntry {
  const { id, folder, model, options } = turn;
  const time = new Date().toISOString();
  return {
    kind: "user",
    text: message.text,
    version: LOG_VERSION,
    id,
    time,
    folder,
    model,
    origin: options.origin,
    images: storeImages(turn, message),
  };
}

/** Ends a turn whose reply was refused or cut off. None of that reply's calls run. */
function endEarly(turn: Turn, { parts, stop, refusal }: Reply): never {
  const isRefusal = stop === "refused";
  turn.record(...ofKind(parts, "tool_call").map(({ id }) => neverStarted(id, isRefusal ? undefined : fill(cutOff))));
  if (!isRefusal)
    throw new AgentError(
      "limit",
      "The reply was cut off at the model's output limit. Ask it to go on, or raise max_output_tokens.",
    );
  if (refusal) turn.record({ kind: "assistant", text: refusal, phase: "final_answer" });
  leaveOut(turn);
  throw new AgentError("failed", `The model refused${refusal ? `: ${refusal}` : "."} Word the request differently.`);
}
