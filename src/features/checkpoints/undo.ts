/** `undo`. The marker is appended last, so a turn counts as undone only once all of it is. */

import { toSteps } from "../../core/rounds.ts";
import { oneLine } from "../../core/text.ts";
import type { Log } from "../../store/log.ts";
import { logSize } from "../../store/log-reader.ts";
import type { SessionFiles } from "../../store/paths.ts";
import { forgetSkipsBy } from "../../store/skip.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { repairSession, type Session, sessionOf, withLocks } from "../../turn/session-lock.ts";
import type { Undone } from "../../turn/types.ts";
import { refusalToUndo } from "./elsewhere.ts";
import { findUndo, type Undoable } from "./find-undo.ts";
import { restoreFiles } from "./restore.ts";

const NOTHING: Report = { data: null, text: "There is no turn to undo since the last fresh start.", isFault: true };

/** Takes the last turn out of the context, and puts back the files that its file tools changed. */
export async function undo(caller: Caller): Promise<Report> {
  const session = await sessionOf(caller);
  const innerConversations = async (): Promise<SessionFiles[]> => {
    const found = await Promise.all(caller.runtime.features.map((each) => each.conversationsIn?.(session.files)));
    return found.flatMap((each) => each ?? []);
  };
  if (!logSize(session.files.log) && !(await innerConversations()).length) return NOTHING;
  return withLocks(caller, session, [session.files], async (own) => {
    // The turn that we waited for may have made more of them.
    const inner = await innerConversations();
    return withLocks(caller, session, inner, (logs) =>
      takeBack(caller, session, findUndo(session.files, inner), new Map([...own, ...logs])),
    );
  });
}

async function takeBack(
  caller: Caller,
  session: Session,
  turns: Undoable[],
  logs: Map<SessionFiles, Log>,
): Promise<Report> {
  const { runtime } = caller;
  const last = turns.at(-1);
  if (!last) return NOTHING;
  const question = `"${oneLine(last.question, 60)}"`;
  const refusal = await refusalToUndo(caller, turns, question);
  if (refusal) return { data: null, text: refusal, isFault: true };
  const restored = await restoreFiles(runtime.paths.state, turns);
  const data = { turn: last.id, files: restored.map(({ path, fault }) => ({ path, restored: !fault, fault })) };
  const lines = restored.map(({ text }) => text);
  if (restored.some(({ hasFailed }) => hasFailed)) {
    lines.push(`${question} is not undone yet. Free some space or make the files writable, and undo again.`);
    return { data, text: lines.join("\n"), isFault: true };
  }

  const undone = { runtime, session: session.name, results: (tool: string) => resultsOf(turns, tool) } satisfies Undone;
  for (const feature of runtime.features) lines.push(...((await feature.onUndo?.(undone)) ?? []));
  for (const { id, files, marker } of turns) {
    const log = logs.get(files) as Log;
    repairSession(caller, { ...session, files }, log);
    log.append(marker);
    log.sync();
    forgetSkipsBy(files.skip, id);
  }
  return {
    data,
    text: [`Undid ${question}.`, ...lines, "What shell commands and other tools did is not undone."].join("\n"),
    changesContext: true,
  };
}

const resultsOf = (turns: Undoable[], tool: string): string[] =>
  turns
    .flatMap(({ entries }) => toSteps(entries))
    .flatMap((step) => (step.kind === "round" ? step.calls : []))
    .flatMap(({ call, result }) =>
      call.name === tool && result && (result.status ?? "ok") === "ok" ? result.output : [],
    );
