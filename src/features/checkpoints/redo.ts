/** `redo`. As with an undo, the markers are appended last, so it can be tried again. */
import { type ExcludeEntry, ofKind } from "../../core/entries.ts";
import { oneLine } from "../../core/text.ts";
import { turnsSinceFreshStart } from "../../store/log-turns.ts";
import type { SessionFiles } from "../../store/paths.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { type ChangingTurn, changesOf, resultsOf, reversed } from "./changes.ts";
import { refusalIfElsewhere } from "./confirm.ts";
import { withConversations } from "./conversations.ts";
import { freshStartTime } from "./find-undo.ts";
import { hasFailed, outcomeOf, refusal, titleOf } from "./outcome.ts";
import { restoreFiles } from "./restore.ts";

const NOTHING = refusal("There is no undo to take back. A new turn, a summary or a fresh start makes an undo final.");

/**
 * The turns of the latest undo, with the session's own last. An undo that nothing has followed has its markers among the
 * last turn's entries. It is redone in all of its conversations or in none, so what makes it final in one holds for all.
 */
function findRedo(session: SessionFiles, subAgents: SessionFiles[]): (ChangingTurn & { marker: ExcludeEntry })[] {
  const ends = [...subAgents, session].map((files) => {
    const [last] = turnsSinceFreshStart(files.log);
    return { files, entries: last?.entries ?? [] };
  });
  const entries = ends.flatMap((end) => end.entries);
  const latest = ofKind(entries, "exclude")
    .flatMap(({ time }) => time ?? [])
    .sort()
    .at(-1);
  if (!latest) return [];
  const starts = [freshStartTime(session.log), ...ofKind(entries, "user").map(({ time = "" }) => time)];
  if (starts.some((time) => time > latest)) return [];
  const undos = ends.flatMap(({ files, entries: own }) => {
    const lastSummary = own.findLastIndex(({ kind }) => kind === "summary");
    return ofKind(own, "exclude")
      .filter(({ time }) => time === latest)
      .map((marker) => ({ files, marker, isBeforeSummary: own.indexOf(marker) < lastSummary }));
  });
  if (undos.some(({ isBeforeSummary }) => isBeforeSummary)) return [];
  return undos.flatMap(({ files, marker }) => {
    for (const turn of turnsSinceFreshStart(files.log)) if (turn.id === marker.turn) return { ...turn, files, marker };
    return [];
  });
}

/** Takes back the last undo: the turn is in the context again, and its files are as it left them. */
export async function redo(caller: Caller): Promise<Report> {
  const session = await sessionOf(caller);
  const report = await withConversations(caller, session, async (logs, inner): Promise<Report> => {
    const turns = findRedo(session.files, inner);
    const last = turns.at(-1);
    if (!last) return NOTHING;
    const whyNot = await refusalIfElsewhere(caller, turns, titleOf(last), "redo");
    if (whyNot) return refusal(whyNot);
    const restored = await restoreFiles(caller.runtime.paths.state, reversed(changesOf(turns)));
    if (hasFailed(restored)) return outcomeOf("redo", last, restored);
    const time = new Date().toISOString();
    for (const { id, files, marker } of turns)
      logs.get(files)?.append({ kind: "redo", turn: id, summaries: marker.summaries, time });
    const remarks = resultsOf(turns, "schedule_followup").map(
      (booking) => `This follow-up is not booked again: ${oneLine(booking, 200)}`,
    );
    return outcomeOf("redo", last, restored, remarks);
  });
  return report ?? NOTHING;
}
