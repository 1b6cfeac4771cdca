/** A conversation is a stretch of a session between fresh starts. Listing them takes no lock and calls no model. */
import { statSync } from "node:fs";
import { findSecrets } from "../config/secrets.ts";
import { asWritten, ofKind, type UserEntry } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import { redact } from "../core/secrets.ts";
import { inert, oneLine } from "../core/text.ts";
import { freshStarts } from "../store/fresh-starts.ts";
import { entriesForward } from "../store/log-forward.ts";
import { type ReadTurn, turnsSinceFreshStart } from "../store/log-turns.ts";
import { type SessionFiles, sessionFiles, sessionNames } from "../store/paths.ts";
import { projectOf } from "../store/project.ts";
import { realPath } from "../store/real-path.ts";
import type { Caller } from "../turn/caller.ts";
import { type Session, sessionOf } from "../turn/session-lock.ts";

const MB = 1024 * 1024;
const SCANNED_BYTES = 256 * MB;
/** How far from an end of a conversation its first or last message is looked for. */
const REACH_BYTES = 4 * MB;
const TITLE_CHARACTERS = 60;

export interface Conversation {
  session: string;
  /** The root of its project, or else its working folder. Null if the log does not say. */
  folder: string | null;
  title: string;
  updated: string;
  /** It is the session's latest. Any other is opened again by a fork at `lastTurn`. */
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
      const [message] = ofKind(last?.entries ?? [], "user");
      const root = label.folder(message?.folder);
      if (!last) return [];
      const first = firstMessage(files.log, from, to);
      // One that spans folders belongs both where it began, as the list of sessions says, and where it ended.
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

/** True for a message that can name its conversation. */
export const isTitle = ({ origin, text }: UserEntry): boolean => !origin && /\S/.test(text);

/** The first message that the person wrote in a part of a log; failing that, the first of any kind. */
export function firstMessage(log: string, from: number, to: number): UserEntry | undefined {
  let other: UserEntry | undefined;
  for (const { entry } of entriesForward(log, from, Math.min(to, from + REACH_BYTES))) {
    if (entry.kind !== "user") continue;
    if (isTitle(entry)) return entry;
    other ??= entry;
  }
  return other;
}

interface Labeller {
  title(message: UserEntry | undefined): string;
  folder(workingFolder: string | undefined): string | null;
}

/** Makes the titles and the folders of one listing. */
export function labeller({ runtime }: Caller, { config }: Session): Labeller {
  const secrets = findSecrets(config, runtime.env);
  const home = realPath(runtime.paths.home);
  const roots = new Map<string, string>();
  return {
    // Masking comes first, as half a secret would no longer be known.
    title: (message) => inert(oneLine(redact(message ? asWritten(message) : "", secrets), TITLE_CHARACTERS)),
    folder(folder) {
      if (!folder) return null;
      const root = roots.get(folder) ?? projectOf(folder, home) ?? folder;
      roots.set(folder, root);
      return root;
    },
  };
}
