/** `undo`. The marker is appended last, so a turn counts as undone only once all of it is. */

import { existsSync } from "node:fs";
import { asObject } from "../../core/json.ts";
import type { Log } from "../../store/log.ts";
import type { SessionFiles } from "../../store/paths.ts";
import { forgetSkipsBy } from "../../store/skip.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { repairSession, type Session, sessionOf } from "../../turn/session-lock.ts";
import type { Undone } from "../../turn/types.ts";
import { changesOf, isByCommand, mayLeaveEffects, resultsOf } from "./changes.ts";
import { agreesToPartialUndo, refusalIfElsewhere } from "./confirm.ts";
import { withConversations } from "./conversations.ts";
import { findUndo, type Undoable } from "./find-undo.ts";
import { hasFailed, outcomeOf, refusal, titleOf } from "./outcome.ts";
import { restoreFiles } from "./restore.ts";
import { asideFolderOf } from "./set-aside.ts";

const NOTHING = refusal("There is no turn to undo since the last fresh start.");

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
  const changes = changesOf(turns);
  const whyNot = await refusalIfElsewhere(caller, turns, titleOf(last), "undo");
  if (whyNot) return refusal(whyNot);
  if (asksFirst && !(await agreesToPartialUndo(caller, changes, titleOf(last))))
    return refusal(`${titleOf(last)} is not undone.`);
  const asideFolder = asideFolderOf(runtime.paths.state, last.id);
  const restored = await restoreFiles(runtime.paths.state, changes, asideFolder);
  if (hasFailed(restored)) return outcomeOf("undo", last, restored);

  const remarks: string[] = [];
  const undone = { runtime, session: session.name, results: (tool: string) => resultsOf(turns, tool) } satisfies Undone;
  for (const feature of runtime.features) remarks.push(...((await feature.onUndo?.(undone)) ?? []));
  const time = new Date().toISOString();
  for (const { id, files, marker } of turns) {
    const log = logs.get(files) as Log;
    repairSession(caller, { ...session, files }, log);
    log.append({ ...marker, time });
    log.sync();
    forgetSkipsBy(files.skip, id);
  }
  if (changes.some(isByCommand))
    remarks.push("What commands did to ignored files or outside the folder is not undone.");
  else if (turns.some(mayLeaveEffects)) remarks.push("What shell commands and other tools did is not undone.");
  if (!existsSync(asideFolder)) return outcomeOf("undo", last, restored, remarks);
  remarks.push(
    `If you saved one of these files while a command ran, your version is kept for 30 days in ${asideFolder}`,
  );
  const report = outcomeOf("undo", last, restored, remarks);
  return { ...report, data: { ...asObject(report.data), copies: asideFolder } };
}
