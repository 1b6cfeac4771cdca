/** Named conversations. */

import { cpSync, existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { UserEntry } from "../core/entries.ts";
import { AgentError, attempt } from "../core/errors.ts";
import { columns, count, formatBytes, localTime } from "../core/format.ts";
import { lastRound, unapproved } from "../core/rounds.ts";
import { oneLine } from "../core/text.ts";
import { agentMemoryFolders } from "../features/memory/storage.ts";
import { deleteJob, readJobs } from "../features/schedule/job-files.ts";
import { conversationsIn } from "../features/sub-agents/storage.ts";
import { makePrivateFolder, namesIn, storing } from "../store/files.ts";
import { freshStarts, openingOfShortLog } from "../store/fresh-starts.ts";
import { openLog } from "../store/log.ts";
import { openPause, turnsBackward } from "../store/log-turns.ts";
import { isMailbox } from "../store/mailbox.ts";
import { filesIn, type SessionFiles, sessionFiles, sessionNames } from "../store/paths.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { type Session, sessionOf, withSessionLock } from "../turn/session-lock.ts";
import { cutBack, type ForkPoint, findCut } from "./fork-point.ts";
import { discard, discardAbandoned, stagingFolder } from "./session-staging.ts";
import { firstMessage, isTitle, labeller } from "./titles.ts";

/** How much of each log one listing may scan for its last fresh start. */
const SCANNED_BYTES = 8 * 1024 * 1024;

export interface SessionInfo {
  name: string;
  bytes: number;
  updated: string;
  current: boolean;
  /** The root of its project, or else its working folder. Null if the log does not say. */
  folder: string | null;
  /** The start of the first message since the last fresh start; "" if there is none. */
  title: string;
}

/** The sessions that have a log, most recently used first. */
export async function listSessions(caller: Caller): Promise<Report<SessionInfo[]>> {
  const current = await sessionOf(caller);
  const { paths } = caller.runtime;
  await discardAbandoned(paths);
  const label = labeller(caller, current);
  const data = namesIn(join(paths.state, "sessions")).flatMap((name): SessionInfo | [] => {
    // Not sessionNames, which would read each folder: with many sessions, that is a tenth of the time.
    const files = attempt(() => sessionFiles(paths, name));
    const stats = files && attempt(() => statSync(files.log, { throwIfNoEntry: false }));
    if (!files || !(stats || existsSync(join(files.folder, "agents")))) return [];
    const bytes = stats?.size ?? 0;
    const updated = (stats ?? statSync(files.folder)).mtime.toISOString();
    // A log that cannot be read is still listed, so that it can be removed.
    const { first, folder } = attempt(() => openingOf(files, bytes)) ?? {};
    const isCurrent = name === current.name;
    return { name, bytes, updated, current: isCurrent, folder: label.folder(folder), title: label.title(first) };
  });
  data.sort((a, b) => (a.updated < b.updated ? 1 : -1));
  const rows = data.map(({ name, bytes, updated, current: isCurrent, folder, title }) => [
    isCurrent ? "*" : " ",
    name,
    localTime(updated),
    formatBytes(bytes),
    oneLine(folder ?? "", 200),
    title,
  ]);
  return { data, text: columns(rows) || "There are no sessions yet." };
}

/** The first message of a session's current conversation, and its folder. An empty one has the folder of the one before. */
function openingOf(files: SessionFiles, size: number): { first?: UserEntry; folder?: string } {
  const opening = size ? openingOfShortLog(files.log, size) : undefined;
  if (typeof opening === "object" && opening.kind === "user" && isTitle(opening))
    return { first: opening, folder: opening.folder };
  const [start = 0, earlier = 0] = freshStarts(files, size, SCANNED_BYTES);
  const first = firstMessage(files.log, start, size);
  return { first, folder: (first ?? firstMessage(files.log, earlier, start))?.folder };
}

async function existing(caller: Caller, name?: string): Promise<Session> {
  const session = await sessionOf(caller, name);
  await discardAbandoned(caller.runtime.paths);
  if (sessionNames(caller.runtime.paths).includes(session.name)) return session;
  throw new AgentError("usage", `There is no session "${session.name}". See: agent sessions`);
}

const isNoLock = (path: string): boolean => !/(\.jsonl|\.md|\/agents)\.lock(\.[^/]*)?$/.test(path);

/** Copies the current session, with its sub-agents, to a new name. The copy appears whole or not at all. */
export async function forkSession(caller: Caller, name: string, point: ForkPoint = {}): Promise<Report> {
  const [source, target] = [await existing(caller), await sessionOf(caller, name)];
  const { paths } = caller.runtime;
  const checkFree = (): void => {
    if (namesIn(target.files.folder).length)
      throw new AgentError("usage", `The session "${name}" exists already. Choose another name.`);
  };
  const copy = (from: string, to: string): void =>
    storing(to, () => {
      makePrivateFolder(to);
      cpSync(from, to, { recursive: true, filter: (path) => isNoLock(path) && !isMailbox(path) });
    });
  checkFree();
  const staged = filesIn(stagingFolder(paths, "fork", name));
  try {
    await withSessionLock(caller, source, async () => {
      const cut = findCut(source, point);
      copy(source.files.folder, staged.folder);
      if (cut) cutBack(staged, cut);
      for (const files of [staged, ...conversationsIn(staged)]) await detach(files);
      checkFree();
      for (const folder of agentMemoryFolders(paths.state, source.name)) copy(folder, join(folder, "..", name));
      storing(target.files.folder, () => renameSync(staged.folder, target.files.folder));
    });
  } finally {
    if (existsSync(staged.folder)) discard(paths, staged.folder);
  }
  const note = (point.at ?? point.before) ? " The copy ends at an earlier point; your files stay as they are now." : "";
  return { data: { session: name }, text: `Copied "${source.name}" to "${name}".${note}` };
}

/**
 * Makes a copied conversation independent. A pause is used once, so it stays with the original.
 * Paths to saved output will be shown changed, and reasoning is valid only after the very text that led to it.
 */
async function detach(files: SessionFiles): Promise<void> {
  const [paused] = openPause(files.log) ? turnsBackward(files.log) : [];
  const log = await openLog(files.log, { timeoutMs: 0 });
  try {
    if (paused) log.append(...unapproved(lastRound(paused.entries)));
    if (namesIn(files.output).length) log.append({ kind: "forget_reasoning" });
  } finally {
    log.close();
  }
}

/** Deletes a session with its log, once it has no turn of its own running. A sub-agent's turn ends with an error. */
export async function removeSession(caller: Caller, name: string): Promise<Report> {
  const session = await existing(caller, name);
  const { paths } = caller.runtime;
  const doomed = stagingFolder(paths, "removed", name);
  const jobs = await withSessionLock(caller, session, () => {
    // The jobs go first, as one that outlived the session would bring it back.
    const own = readJobs(paths.state).jobs.filter((job) => job.session === name);
    for (const { id } of own) deleteJob(paths.state, id);
    storing(doomed, () => renameSync(session.files.folder, doomed));
    return own;
  });
  discard(paths, doomed);
  return {
    data: { session: name },
    text: `Removed "${name}"${jobs.length ? ` and its ${count(jobs.length, "job")}` : ""}.`,
  };
}
