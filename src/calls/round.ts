/** Runs the calls of one reply. Results enter the log in the order of the calls, and each call gets exactly one. */

import { relative } from "node:path";
import type { Entry, PendingCall, SeenFile, ToolCallEntry } from "../core/entries.ts";
import type { Call } from "../core/extension.ts";
import { parseArguments } from "../core/json.ts";
import { neverStarted } from "../core/rounds.ts";
import { redactContent } from "../core/secrets.ts";
import { paragraphs } from "../core/text.ts";
import { effectOf } from "../core/tool.ts";
import { checkCall } from "./check.ts";
import type { CheckedCall } from "./checked-call.ts";
import { tellHooks } from "./hooks.ts";
import { type InstructionScope, newInstructions } from "./instructions.ts";
import { verdictOn } from "./judge-call.ts";
import { type PermitScope, permit } from "./permit.ts";
import { basisOf } from "./preview.ts";
import { type CallOutcome, type RunScope, runCall } from "./run-call.ts";

/** What a round needs of its turn. */
export interface RoundScope extends PermitScope, RunScope, InstructionScope {
  front: PermitScope["front"] & RunScope["front"];
  record(...entries: Entry[]): void;
  /** Returns once all that was recorded would survive a power cut. */
  sync(): void;
  /** Counts a call with its result, and gives a warning for the model if it keeps repeating that call. */
  countCall(call: Call, output: string, changesThings: boolean): string;
}

const MOST_SIDE_BY_SIDE = 32;

/** Checks each call of a reply, in order. */
export async function checkCalls(scope: RoundScope, calls: ToolCallEntry[]): Promise<CheckedCall[]> {
  const checked: CheckedCall[] = [];
  for (const call of calls) checked.push(await checkCall(scope, call));
  return checked;
}

/** Runs the calls that are permitted, asking the person where needed, and records every result. */
export async function runRound(scope: RoundScope, calls: CheckedCall[]): Promise<void> {
  const waiting = [...calls];
  let callsThatActed = 0;
  try {
    while (waiting.length) {
      scope.signal.throwIfAborted();
      const batch: CheckedCall[] = [];
      for (const call of nextBatch(waiting)) batch.push(await permit(scope, call, callsThatActed));
      waiting.splice(0, batch.length);
      callsThatActed += batch.filter(hasEffects).length;
      for (const { seen = [] } of await runBatch(scope, batch)) for (const file of seen) carryApprovals(waiting, file);
    }
  } catch (error) {
    if (scope.signal.aborted) scope.record(...waiting.map(({ call }) => neverStarted(call.id)));
    throw error;
  }
  scope.signal.throwIfAborted();
}

const hasEffects = (checked: CheckedCall): boolean => "tool" in checked && effectOf(checked.tool) !== "read";

/**
 * An approval holds only while the file is as the person saw it. Calls that were approved together may change one file
 * in turn, so the later approvals move on to the version that an earlier call wrote.
 */
function carryApprovals(waiting: CheckedCall[], { path, version, from }: SeenFile): void {
  for (const each of waiting)
    if ("tool" in each && each.basis?.path === path && each.basis.version === from) each.basis = { path, version };
}

/** The first call, with those after it that may run beside it. */
function nextBatch(waiting: CheckedCall[]): CheckedCall[] {
  const isParallel = (call: CheckedCall): boolean =>
    "tool" in call && (call.tool.parallel ?? effectOf(call.tool) === "read");
  const end = waiting.findIndex((call, index) => !isParallel(call) || index === MOST_SIDE_BY_SIDE);
  return waiting.slice(0, end < 0 ? undefined : Math.max(1, end));
}

async function runBatch(scope: RoundScope, batch: CheckedCall[]): Promise<CallOutcome[]> {
  const withEffects = batch.filter(hasEffects);
  if (withEffects.length) {
    scope.record(
      ...withEffects.map((each) => ({
        kind: "tool_start" as const,
        id: each.call.id,
        arguments: changedArguments(each),
      })),
    );
    scope.sync();
  }
  const running = batch.map((each): Promise<CallOutcome> => {
    scope.emit({
      type: "tool_call",
      id: each.call.id,
      name: each.call.name,
      arguments: changedArguments(each) ?? each.call.arguments,
    });
    return "tool" in each ? runCall(scope, each) : Promise.resolve(each);
  });
  const allDone = Promise.allSettled(running);
  try {
    for (const [index, each] of batch.entries())
      await recordResult(scope, each, await (running[index] as Promise<CallOutcome>));
  } finally {
    await allDone;
  }
  return Promise.all(running);
}

/** The arguments that run, where a hook or a person changed the model's. */
function changedArguments(checked: CheckedCall): string | undefined {
  const actual = "tool" in checked ? JSON.stringify(checked.args) : undefined;
  return actual === JSON.stringify(parseArguments(checked.call.arguments)) ? undefined : actual;
}

async function recordResult(
  scope: RoundScope,
  checked: CheckedCall,
  { status, output, images, seen, ms = 0, diff, spill }: CallOutcome,
): Promise<void> {
  const { id, name } = checked.call;
  const isValid = "tool" in checked;
  const call = { name, arguments: isValid ? checked.args : (parseArguments(checked.call.arguments) ?? {}) };
  const warning = scope.countCall(call, spill ? output.replace(spill, "") : output, hasEffects(checked));
  const edit = isValid && checked.isEdited && `[The user changed the arguments to ${JSON.stringify(checked.args)}.]`;
  const instructions = isValid && status !== "interrupted" ? await newInstructions(scope, checked) : [];
  scope.record({
    kind: "tool_result",
    id,
    output: paragraphs(edit, output, warning),
    status: status === "ok" ? undefined : status,
    images,
    seen,
    instructions: instructions.length ? instructions : undefined,
  });
  scope.emit({ type: "tool_result", id, name, status, output, ms, diff, file: spill });
  for (const { path } of instructions) scope.notify("instructions", `Following ${relative(scope.folder, path)}.`);
  await tellHooks(scope, "afterTool", { ...call, status, output });
}

/** The calls that a person would have to approve. */
export async function needingApproval(scope: RoundScope, calls: CheckedCall[]): Promise<PendingCall[]> {
  const pending: PendingCall[] = [];
  for (const [position, each] of calls.entries()) {
    if (!("tool" in each)) continue;
    const { decision, reason } = await verdictOn(scope, each);
    if (decision === "ask")
      pending.push({
        position,
        id: each.call.id,
        name: each.tool.name,
        arguments: each.args,
        reason,
        basis: basisOf(each, scope.folder),
      });
  }
  return redactContent({ calls: pending }, scope.secrets).calls;
}
