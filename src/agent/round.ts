/** Runs the calls of one reply. Results enter the log in the order of the calls, and each call gets exactly one. */

import { neverStarted } from "../context/rounds.ts";
import type { PendingCall, ToolCallEntry } from "../core/entries.ts";
import { asObject, parseJson } from "../core/json.ts";
import { redact } from "../core/secrets.ts";
import { newId, paragraphs } from "../core/text.ts";
import { effectOf } from "../core/tool.ts";
import { type Ran, runCall } from "./call.ts";
import { tellHooks } from "./hooks.ts";
import { checkRepeats, noteRepeat } from "./limits.ts";
import { type CheckedCall, checkCall, permit, verdictOn } from "./permit.ts";
import { settingsOf } from "./setup.ts";
import type { Outcome, Turn } from "./state.ts";

const MOST_SIDE_BY_SIDE = 32;

/** Checks each call of a reply, in order. */
export async function checkCalls(turn: Turn, calls: ToolCallEntry[]): Promise<CheckedCall[]> {
  const checked: CheckedCall[] = [];
  for (const call of calls) checked.push(await checkCall(turn, call));
  return checked;
}

/** Runs the round, or pauses all of it if a call needs an approval that nobody is there to give. */
export async function runRound(
  turn: Turn,
  calls: CheckedCall[],
  { mayPause = true } = {},
): Promise<Outcome | undefined> {
  const canPause = mayPause && !turn.front.approve && !turn.options.child;
  const pending = canPause ? await needingApproval(turn, calls) : [];
  if (pending.length) return pause(turn, pending);

  const waiting = [...calls];
  try {
    while (waiting.length) {
      turn.signal.throwIfAborted();
      const batch: CheckedCall[] = [];
      for (const call of nextBatch(waiting)) batch.push(await permit(turn, call));
      waiting.splice(0, batch.length);
      await runBatch(turn, batch);
    }
  } catch (error) {
    if (turn.signal.aborted) turn.record(...waiting.map(({ call }) => neverStarted(call.id)));
    throw error;
  }
  turn.signal.throwIfAborted();
  turn.spent.steps++;
  checkRepeats(turn);
  return undefined;
}

/** The first call, with those after it that may run beside it. */
function nextBatch(waiting: CheckedCall[]): CheckedCall[] {
  const isParallel = (call: CheckedCall): boolean =>
    "tool" in call && (call.tool.parallel ?? effectOf(call.tool) === "read");
  const end = waiting.findIndex((call, index) => !isParallel(call) || index === MOST_SIDE_BY_SIDE);
  return waiting.slice(0, end < 0 ? undefined : Math.max(1, end));
}

async function runBatch(turn: Turn, batch: CheckedCall[]): Promise<void> {
  const withEffects = batch.filter((each) => "tool" in each && effectOf(each.tool) !== "read");
  if (withEffects.length) {
    turn.record(
      ...withEffects.map((each) => ({
        kind: "tool_start" as const,
        id: each.call.id,
        arguments: changedArguments(each),
      })),
    );
    turn.log.sync();
  }
  const running = batch.map((each): Promise<Ran> => {
    turn.emit({
      type: "tool_call",
      id: each.call.id,
      name: each.call.name,
      arguments: changedArguments(each) ?? each.call.arguments,
    });
    return "tool" in each ? runCall(turn, each) : Promise.resolve(each);
  });
  const allDone = Promise.allSettled(running);
  try {
    for (const [index, each] of batch.entries()) await report(turn, each, await (running[index] as Promise<Ran>));
  } finally {
    await allDone;
  }
}

/** The arguments that run, where a hook or a person changed the model's. */
function changedArguments(checked: CheckedCall): string | undefined {
  const actual = "tool" in checked ? JSON.stringify(checked.args) : undefined;
  return actual === JSON.stringify(parseJson(checked.call.arguments)) ? undefined : actual;
}

async function report(
  turn: Turn,
  checked: CheckedCall,
  { status, output, images, ms = 0, diff, spill }: Ran,
): Promise<void> {
  const { id, name } = checked.call;
  const isValid = "tool" in checked;
  const call = { name, arguments: isValid ? checked.args : asObject(parseJson(checked.call.arguments)) };
  const warning = noteRepeat(
    turn,
    call,
    spill ? output.replace(spill, "") : output,
    isValid && effectOf(checked.tool) !== "read",
  );
  const edit = isValid && checked.isEdited && `[The user changed the arguments to ${JSON.stringify(checked.args)}.]`;
  turn.record({
    kind: "tool_result",
    id,
    output: paragraphs(edit, output, warning),
    status: status === "ok" ? undefined : status,
    images,
  });
  turn.emit({ type: "tool_result", id, name, status, output, ms, diff, file: spill });
  await tellHooks(turn, "afterTool", { ...call, status, output });
}

async function needingApproval(turn: Turn, calls: CheckedCall[]): Promise<PendingCall[]> {
  const pending: PendingCall[] = [];
  for (const [position, each] of calls.entries()) {
    if (!("tool" in each)) continue;
    const { decision, reason } = await verdictOn(turn, each);
    if (decision === "ask")
      pending.push({ position, id: each.call.id, name: each.tool.name, arguments: each.args, reason });
  }
  return redact(pending, turn.secrets);
}

function pause(turn: Turn, calls: PendingCall[]): Outcome {
  const id = newId();
  const spent = { ...turn.spent, seconds: Math.round(performance.now() - turn.startedAt) / 1000 };
  turn.record({ kind: "pause", id, time: new Date().toISOString(), calls, settings: settingsOf(turn), spent });
  return {
    status: "awaiting_approval",
    text: "",
    pause: { id: turn.options.history === false ? undefined : id, calls },
  };
}
