/** `undo`. The marker is appended last, so a turn counts as undone only once all of it is. */

import { toSteps } from "../../core/rounds.ts";
import { oneLine } from "../../core/text.ts";
import type { Log } from "../../store/log.ts";
import type { SessionFiles } from "../../store/paths.ts";
import { forgetSkipsBy } from "../../store/skip.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { repairSession, type Session, sessionOf } from "../../turn/session-lock.ts";
import type { Undone } from "../../turn/types.ts";
import { type ChangingTurn, changesOf } from "./changes.ts";
import { withConversations } from "./conversations.ts";
import { confirm, refusalToUndo } from "./elsewhere.ts";
import { findUndo, type Undoable } from "./find-undo.ts";
import { previewRestoring, restoreFiles } from "./restore.ts";

const NOTHING: Report = { data: null, text: "There is no turn to undo since the last fresh start.", isFault: true };

/**
 * Takes the last turn out of the context, and puts back the files that it changed.
 * With `asksFirst`, the person sees the plan and decides, if a file must be left alone.
 */
export async function undo(caller: Caller, { asksFirst = false } = {}): Promise<Report> {
  const session = await sessionOf(caller);
  const report = await withConversations(caller, session, (logs, inner) =>
    takeBack(caller, session, findUndo(session.files, inner), logs, asksFirst),
  );
  return report ?? NOTHING;
}

async function agreesToPart(caller: Caller, turns: Undoable[], question: string): Promise<boolean> {
  const plan = previewRestoring(caller.runtime.paths.state, changesOf(turns));
  if (!plan.some(({ fault }) => fault)) return true;
  const detail = plan.map(({ text }) => text).join("\n");
  return confirm(caller, `Undo ${question}`, "Not every file can be put back.", detail);
}

async function takeBack(
  caller: Caller,
  session: Session,
  turns: Undoable[],
  logs: Map<SessionFiles, Log>,
  asksFirst: boolean,
): Promise<Report> {
  const { runtime } = caller;
  const last = turns.at(-1);
  if (!last) return NOTHING;
  const question = `"${oneLine(last.question, 60)}"`;
  const refusal = await refusalToUndo(caller, turns, question);
  if (refusal) return { data: null, text: refusal, isFault: true };
  if (asksFirst && !(await agreesToPart(caller, turns, question)))
    return { data: null, text: `${question} is not undone.`, isFault: true };
  const restored = await restoreFiles(runtime.paths.state, changesOf(turns));
  const data = { turn: last.id, files: restored.map(({ path, fault }) => ({ path, restored: !fault, fault })) };
  const lines = restored.map(({ text }) => text);
  if (restored.some(({ hasFailed }) => hasFailed)) {
    lines.push(`${question} is not undone yet. Free some space or make the files writable, and undo again.`);
    return { data, text: lines.join("\n"), isFault: true };
  }

  const undone = { runtime, session: session.name, results: (tool: string) => resultsOf(turns, tool) } satisfies Undone;
  for (const feature of runtime.features) lines.push(...((await feature.onUndo?.(undone)) ?? []));
  const time = new Date().toISOString();
  for (const { id, files, marker } of turns) {
    const log = logs.get(files) as Log;
    repairSession(caller, { ...session, files }, log);
    log.append({ ...marker, time });
    log.sync();
    forgetSkipsBy(files.skip, id);
  }
  const limit = changesOf(turns).some(({ store }) => store)
    ? "What commands did to ignored files or outside the folder is not undone."
    : "What shell commands and other tools did is not undone.";
  return {
    data,
    text: [`Undid ${question}.`, ...lines, limit].join("\n"),
    changesContext: true,
  };
}

/** The output of each call of a tool that succeeded. */
export const resultsOf = (turns: ChangingTurn[], tool: string): string[] =>
  turns
    .flatMap(({ entries }) => toSteps(entries))
    .flatMap((step) => (step.kind === "round" ? step.calls : []))
    .flatMap(({ call, result }) =>
      call.name === tool && result && (result.status ?? "ok") === "ok" ? result.output : [],
    );
