/** A conversation is a stretch of a session between fresh starts. Listing them takes no lock and calls no model. */
import { statSync } from "node:fs";
import { ofKind } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import { freshStarts } from "../store/fresh-starts.ts";
import { type ReadTurn, turnsSinceFreshStart } from "../store/log-turns.ts";
import { type SessionFiles, sessionFiles, sessionNames } from "../store/paths.ts";
import type { Caller } from "../turn/caller.ts";
import { sessionOf } from "../turn/session-lock.ts";
import { firstMessage, labeller } from "./titles.ts";

const MB = 1024 * 1024;
const SCANNED_BYTES = 256 * MB;
/** How far back from the end of a conversation a turn that is still in the context is looked for. */
const REACH_BYTES = 4 * MB;

export interface Conversation {
  session: string;
  /** The root of its project, or else its working folder. Null if the log does not say. */
  folder: string | null;
  title: string;
  updated: string;
  /** True for the session's latest conversation. To open an older one, fork the session at `lastTurn`. */
  isOpen: boolean;
  /** The id of its last turn that is still in the context. */
  lastTurn: string;
}

/** The conversations of this project and of the current session, or all. Newest first, and none that is empty. */
export async function listConversations(caller: Caller, { allProjects = false } = {}): Promise<Conversation[]> {
  const current = await sessionOf(caller);
  const { paths, folder } = caller.runtime;
  const label = labeller(caller, current);
  const here = label.folder(folder);

  function conversationsOf(session: string, files: SessionFiles): Conversation[] {
    const { size, mtime } = statSync(files.log);
    const starts = [...freshStarts(files, size, SCANNED_BYTES), 0];
    return starts.flatMap((from, index) => {
      const to = starts[index - 1] ?? size;
      const last = lastKeptTurn(files.log, from, to);
      if (!last) return [];
      const [message] = ofKind(last.entries, "user");
      const root = label.folder(message?.folder);
      const first = firstMessage(files.log, from, to);
      // A conversation that moved to another project is listed both where it began and where it ended.
      if (!(allProjects || session === current.name || [root, label.folder(first?.folder)].includes(here))) return [];
      const title = label.title(first);
      const updated = message?.time ?? mtime.toISOString();
      return { session, folder: root, title, updated, isOpen: index === 0, lastTurn: last.id };
    });
  }

  return sessionNames(paths)
    .flatMap((name) => attempt(() => conversationsOf(name, sessionFiles(paths, name))) ?? [])
    .sort((a, b) => (a.updated < b.updated ? 1 : -Number(a.updated > b.updated)));
}

function lastKeptTurn(log: string, from: number, to: number): ReadTurn | undefined {
  for (const turn of turnsSinceFreshStart(log, { from, to })) {
    if (!turn.excluded || (turn.excluded !== "undo" && to - turn.offset > REACH_BYTES)) return turn;
  }
  return undefined;
}
