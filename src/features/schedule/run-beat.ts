/** Runs one heartbeat. */

import beatNote from "../../../prompts/notes/heartbeat.md?raw";
import precheckNote from "../../../prompts/notes/precheck.md?raw";
import type { HeartbeatConfig } from "../../config/schema.ts";
import { ofKind } from "../../core/entries.ts";
import { localTime } from "../../core/format.ts";
import { fill, oneLine, paragraphs } from "../../core/text.ts";
import { writeJson } from "../../store/files.ts";
import { ifUnlocked } from "../../store/lock.ts";
import { failure } from "../../turn/failure.ts";
import type { Recorder } from "../../turn/recorder.ts";
import { runTurn } from "../../turn/turn.ts";
import type { Outcome } from "../../turn/types.ts";
import { type BeatState, beatFile, beatFolder, nextBeat, readBeatState } from "./beat-times.ts";
import { runConfigured } from "./configured-command.ts";
import { deliver } from "./delivery.ts";
import { changedPaths, changesText, interruptedText, isQuiet, newItem, outcomeText, unattended } from "./outcome.ts";
import type { TaskContext } from "./task.ts";

const SOURCE = "heartbeat";

/** What keeps a beat from being quiet, whatever it answers. */
interface Trace {
  changed: string[];
  isSteered: boolean;
}

/** Runs the beat if it is still due and no other runner has it. */
export function runBeat(context: TaskContext, heartbeat: HeartbeatConfig): Promise<boolean> {
  const file = beatFile(context.runtime.paths.state, heartbeat);
  const origin = { session: heartbeat.session, source: SOURCE };
  return ifUnlocked(file, async () => {
    const state = readBeatState(file);
    const began = Date.now();
    const save = (changes: Partial<BeatState>): void =>
      writeJson(file, { ...state, running: false, last: Date.now(), took: Date.now() - began, ...changes });
    if ((await nextBeat(heartbeat, state, context.isOnce)) > Date.now()) return;
    if (state.running) {
      deliver(context, newItem(origin, "interrupted", interruptedText(SOURCE)));
      context.log(`${SOURCE}: its runner had died`);
      return save({});
    }
    const trace: Trace = { changed: [], isSteered: false };
    const { changed } = trace;
    const result = await beat(context, heartbeat, () => save({ running: true }), trace).catch((error): Outcome => {
      context.signal.throwIfAborted();
      return failure(error);
    });
    if (!result) return save({ failures: 0 });

    const hasNews = trace.isSteered || !isQuiet(result);
    const text = paragraphs(hasNews && outcomeText(SOURCE, result), changesText(origin, changed));
    const hasFailed = result.status === "failed" || result.status === "limit_reached";
    const fault = hasFailed ? paragraphs(result.text, result.error?.message.replace(/\w*\d[\w,]*/g, "N")) : undefined;
    const isTold = fault !== undefined && fault === state.told;
    if (changed.length || (hasNews && !isTold)) {
      deliver(
        context,
        newItem(
          origin,
          result.status,
          paragraphs(text, hasFailed && "Later beats come less often until one works, and do not repeat this."),
        ),
      );
    }
    save({ failures: hasFailed ? state.failures + 1 : 0, told: fault });
    context.log(
      `${SOURCE}: ${!hasNews && !changed.length ? "quiet" : result.status}${result.error ? `: ${result.error.message}` : ""}`,
    );
  });
}

/** The beat's result, or undefined if it was skipped. It fills in `trace`. */
async function beat(
  context: TaskContext,
  heartbeat: HeartbeatConfig,
  onStart: () => void,
  trace: Trace,
): Promise<Outcome | undefined> {
  const { runtime, log } = context;
  const { session, memory, prompt, precheck, allow_actions } = heartbeat;
  const folder = beatFolder(heartbeat, runtime);
  const checked = precheck ? await runConfigured(context, precheck, { folder, session }) : undefined;
  if (checked?.isBroken) throw new Error(`its precheck ${checked.fault}. ${oneLine(checked.output, 200)}`);
  if (checked?.fault) return void log(`${SOURCE}: skipped, as the precheck ${checked.fault}`);

  const text = paragraphs(
    fill(beatNote, { prompt, time: localTime(Date.now()) }),
    checked?.output && fill(precheckNote, { output: checked.output }),
  );
  const options = {
    session,
    memory,
    folder,
    access: allow_actions ? "all" : "look",
    origin: SOURCE,
    lockWaitMs: 0,
    onEnd(recorder: Recorder, outcome: Outcome) {
      trace.changed.push(...changedPaths(recorder.entries()));
      trace.isSteered = ofKind(recorder.entries(), "steer").length > 0;
      if (!trace.changed.length && !trace.isSteered) leaveOutIfEmpty(recorder, outcome);
    },
  } as const;
  const result = await runTurn(runtime, { text }, options, unattended(context, { session, source: SOURCE }, onStart));
  return result.status === "busy" ? void log(`${SOURCE}: skipped, as the session is busy`) : result;
}

/** A quiet beat stays out of later context, and so does one that failed before it did anything. */
function leaveOutIfEmpty(recorder: Recorder, outcome: Outcome): void {
  const didNothing = outcome.error && !outcome.text && !ofKind(recorder.entries(), "tool_start").length;
  if (recorder.entries().length && (isQuiet(outcome) || didNothing))
    recorder.record({ kind: "exclude", turn: recorder.turnId, reason: "quiet" });
}
