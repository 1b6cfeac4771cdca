/** Runs one heartbeat. */

import beatNote from "../../../prompts/notes/heartbeat.md?raw";
import precheckNote from "../../../prompts/notes/precheck.md?raw";
import type { HeartbeatConfig } from "../../config/schema.ts";
import { ofKind } from "../../core/entries.ts";
import { AgentError } from "../../core/errors.ts";
import { localTime } from "../../core/format.ts";
import { fill, oneLine, paragraphs } from "../../core/text.ts";
import { writeJson } from "../../store/files.ts";
import { ifUnlocked } from "../../store/lock.ts";
import { failure } from "../../turn/failure.ts";
import type { Recorder } from "../../turn/recorder.ts";
import { runTurn } from "../../turn/turn.ts";
import type { Outcome, TurnOptions } from "../../turn/types.ts";
import { type BeatState, beatFile, beatFolder, nextBeat, readBeatState } from "./beat-times.ts";
import { runConfigured } from "./configured-command.ts";
import { deliver } from "./delivery.ts";
import { newItem, type Sender } from "./inbox-file.ts";
import { changedPaths, changesText, interruptedText, isQuiet, outcomeLine, outcomeText } from "./outcome.ts";
import type { TaskContext } from "./task.ts";
import { unattended } from "./unattended.ts";

const SOURCE = "heartbeat";
const PRECHECK_FAULT = "its precheck";

/** A beat that changed files or was steered is reported and stays in the context, whatever it answers. */
interface BeatOutcome extends Outcome {
  changed?: string[];
  isSteered?: boolean;
}

const senderOf = ({ session }: HeartbeatConfig): Sender => ({ session, source: SOURCE });

/** Runs the beat if it is still due and no other runner has it. */
export function runBeat(context: TaskContext, heartbeat: HeartbeatConfig): Promise<boolean> {
  const file = beatFile(context.runtime.paths.state, heartbeat);
  const sender = senderOf(heartbeat);
  return ifUnlocked(file, async () => {
    const state = readBeatState(file);
    if ((await nextBeat(heartbeat, state, context.isOnce)) > Date.now()) return;
    const began = Date.now();
    const save = (changes?: Partial<BeatState>): void =>
      writeJson(file, { ...state, running: false, last: Date.now(), took: Date.now() - began, ...changes });
    if (state.running) {
      deliver(context, newItem(sender, "interrupted", interruptedText(sender)));
      context.log(`${SOURCE}: its runner had died`);
      return save();
    }
    const outcome = await beat(context, heartbeat, () => save({ running: true })).catch((error): BeatOutcome => {
      context.signal.throwIfAborted();
      return failure(error);
    });
    // A skipped beat shows that its precheck works again, but says nothing of any other fault.
    if (!outcome) return save({ failures: 0, told: state.told?.startsWith(PRECHECK_FAULT) ? undefined : state.told });
    const fault = faultOf(outcome);
    report(context, sender, outcome, fault !== undefined && fault === state.told);
    save({ failures: fault === undefined ? 0 : state.failures + 1, told: fault });
  });
}

/** What went wrong, if anything did. Ids and numbers are taken out, as they differ each time the same fault comes. */
const faultOf = ({ status, text, error }: Outcome): string | undefined =>
  status === "failed" || status === "limit_reached"
    ? paragraphs(text, error?.message.replace(/\w*\d[\w,]*/g, "N"))
    : undefined;

function report(context: TaskContext, sender: Sender, outcome: BeatOutcome, isRepeatedFault: boolean): void {
  const { changed = [], isSteered } = outcome;
  const hasNews = isSteered || !isQuiet(outcome);
  const text = paragraphs(
    hasNews && outcomeText(sender, outcome),
    changesText(sender, changed),
    faultOf(outcome) !== undefined && "Later beats come less often until one works, and do not repeat this.",
  );
  if (changed.length || (hasNews && !isRepeatedFault)) deliver(context, newItem(sender, outcome.status, text));
  context.log(hasNews || changed.length ? outcomeLine(sender, outcome) : `${SOURCE}: quiet`);
}

/** Runs the precheck and the turn. Undefined if the beat was skipped. */
async function beat(
  context: TaskContext,
  heartbeat: HeartbeatConfig,
  onStart: () => void,
): Promise<BeatOutcome | undefined> {
  const { runtime, log } = context;
  const { session, memory, prompt, precheck, allow_actions } = heartbeat;
  const folder = beatFolder(heartbeat, runtime);
  const checked = precheck ? await runConfigured(context, precheck, { folder, session }) : undefined;
  if (checked?.isBroken)
    throw new AgentError("failed", `${PRECHECK_FAULT} ${checked.fault}. ${oneLine(checked.output, 200)}`);
  if (checked?.fault) return void log(`${SOURCE}: skipped, as the precheck ${checked.fault}`);

  const text = paragraphs(
    fill(beatNote, { prompt, time: localTime(Date.now()) }),
    checked?.output && fill(precheckNote, { output: checked.output }),
  );
  let changed: string[] = [];
  let isSteered = false;
  const options: TurnOptions = {
    session,
    memory,
    folder,
    access: allow_actions ? "all" : "look",
    origin: SOURCE,
    lockWaitMs: 0,
    onEnd(recorder, outcome) {
      changed = changedPaths(recorder.entries());
      isSteered = ofKind(recorder.entries(), "steer").length > 0;
      if (!changed.length && !isSteered) leaveOutIfEmpty(recorder, outcome);
    },
  };
  const result = await runTurn(runtime, { text }, options, unattended(context, senderOf(heartbeat), onStart));
  if (result.status === "busy") return void log(`${SOURCE}: skipped, as the session is busy`);
  return { ...result, changed, isSteered };
}

/** A quiet beat stays out of later context, and so does one that failed before it did anything. */
function leaveOutIfEmpty(recorder: Recorder, outcome: Outcome): void {
  const didNothing = outcome.error && !outcome.text && !ofKind(recorder.entries(), "tool_start").length;
  if (recorder.entries().length && (isQuiet(outcome) || didNothing))
    recorder.record({ kind: "exclude", turn: recorder.turnId, reason: "quiet" });
}
