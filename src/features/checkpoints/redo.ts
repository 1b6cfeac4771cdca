/** `redo`. As with an undo, the markers are appended last, so it can be tried again. */
import { type Entry, type ExcludeEntry, ofKind } from "../../core/entries.ts";
import { oneLine } from "../../core/text.ts";
import { turnsSinceFreshStart } from "../../store/log-turns.ts";
import type { SessionFiles } from "../../store/paths.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { type ChangingTurn, changesOf, reversed } from "./changes.ts";
import { withConversations } from "./conversations.ts";
import { refusalToUndo } from "./elsewhere.ts";
import { restoreFiles } from "./restore.ts";
import { resultsOf } from "./undo.ts";

const NOTHING: Report = {
  data: null,
  text: "There is no undo to take back. A new turn, a summary or a fresh start makes an undo final.",
  isFault: true,
};

/** The turns of the latest undo that nothing has been built on. */
function findRedo(conversations: SessionFiles[]): (ChangingTurn & { marker: ExcludeEntry })[] {
  const ends = conversations.map((files) => {
    const [last] = turnsSinceFreshStart(files.log);
    const entries: Entry[] = last?.entries ?? [];
    const markers = ofKind(entries.slice(entries.findLastIndex(({ kind }) => kind === "summary") + 1), "exclude");
    return { files, markers, started: ofKind(entries, "user")[0]?.time ?? "" };
  });
  const latest = ends
    .flatMap(({ markers }) => markers.flatMap(({ time }) => time ?? []))
    .sort()
    .at(-1);
  if (!latest || ends.some(({ started }) => started > latest)) return [];
  return ends.flatMap(({ files, markers }) =>
    markers
      .filter(({ time }) => time === latest)
      .flatMap((marker) => {
        for (const turn of turnsSinceFreshStart(files.log))
          if (turn.id === marker.turn) return { ...turn, files, marker };
        return [];
      }),
  );
}

/** Takes back the last undo: the turn is in the context again, and its files are as it left them. */
export async function redo(caller: Caller): Promise<Report> {
  const session = await sessionOf(caller);
  const report = await withConversations(caller, session, async (logs, inner): Promise<Report> => {
    const turns = findRedo([...inner, session.files]);
    const last = turns.at(-1);
    if (!last) return NOTHING;
    const question = `"${oneLine(ofKind(last.entries, "user")[0]?.text ?? "", 60)}"`;
    const refusal = await refusalToUndo(caller, turns, question, "redo");
    if (refusal) return { data: null, text: refusal, isFault: true };
    const restored = await restoreFiles(caller.runtime.paths.state, reversed(changesOf(turns)));
    const data = { turn: last.id, files: restored.map(({ path, fault }) => ({ path, restored: !fault, fault })) };
    const lines = restored.map(({ text }) => text);
    if (restored.some(({ hasFailed }) => hasFailed)) {
      lines.push(`${question} is not redone yet. Free some space or make the files writable, and redo again.`);
      return { data, text: lines.join("\n"), isFault: true };
    }
    for (const { id, files, marker } of turns)
      logs.get(files)?.append({ kind: "redo", turn: id, summaries: marker.summaries });
    for (const booking of resultsOf(turns, "schedule_followup"))
      lines.push(`This follow-up is not booked again: ${oneLine(booking, 200)}`);
    return { data, text: [`Redid ${question}.`, ...lines].join("\n"), changesContext: true };
  });
  return report ?? NOTHING;
}
