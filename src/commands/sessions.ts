/** Named conversations. */

import { cpSync, existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { AgentError } from "../core/errors.ts";
import { columns, count, formatBytes, localTime } from "../core/format.ts";
import { lastRound, unapproved } from "../core/rounds.ts";
import { agentMemoryFolders } from "../features/memory/storage.ts";
import { deleteJob, readJobs } from "../features/schedule/job-files.ts";
import { conversationsIn } from "../features/sub-agents/storage.ts";
import { makePrivateFolder, namesIn, storing } from "../store/files.ts";
import { openLog } from "../store/log.ts";
import { logSize, openPause, turnsBackward } from "../store/log-reader.ts";
import { filesIn, type SessionFiles, sessionFiles, sessionNames } from "../store/paths.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { type Session, sessionOf, withSessionLock } from "../turn/session-lock.ts";
import { discard, discardAbandoned, stagingFolder } from "./session-staging.ts";

export interface SessionInfo {
  name: string;
  bytes: number;
  updated: string;
  current: boolean;
}

/** The sessions that have a log, most recently used first. */
export async function listSessions(caller: Caller): Promise<Report<SessionInfo[]>> {
  const current = await sessionOf(caller);
  const { paths } = caller.runtime;
  await discardAbandoned(paths);
  const data = sessionNames(paths).map((name) => {
    const { log, folder } = sessionFiles(paths, name);
    const stats = statSync(existsSync(log) ? log : folder);
    return { name, bytes: logSize(log), updated: stats.mtime.toISOString(), current: name === current.name };
  });
  data.sort((a, b) => (a.updated < b.updated ? 1 : -1));
  const rows = data.map(({ name, bytes, updated, current: isCurrent }) => [
    isCurrent ? "*" : " ",
    name,
    localTime(updated),
    formatBytes(bytes),
  ]);
  return { data, text: columns(rows) || "There are no sessions yet." };
}

async function existing(caller: Caller, name?: string): Promise<Session> {
  const session = await sessionOf(caller, name);
  await discardAbandoned(caller.runtime.paths);
  if (sessionNames(caller.runtime.paths).includes(session.name)) return session;
  throw new AgentError("usage", `There is no session "${session.name}". See: agent sessions`);
}

const isNoLock = (path: string): boolean => !/(\.jsonl|\.md|\/agents)\.lock(\.[^/]*)?$/.test(path);

/** Copies the current session, with its sub-agents, to a new name. The copy appears whole or not at all. */
export async function forkSession(caller: Caller, name: string): Promise<Report> {
  const [source, target] = [await existing(caller), await sessionOf(caller, name)];
  const { paths } = caller.runtime;
  const checkFree = (): void => {
    if (namesIn(target.files.folder).length)
      throw new AgentError("usage", `The session "${name}" exists already. Choose another name.`);
  };
  const copy = (from: string, to: string): void =>
    storing(to, () => {
      makePrivateFolder(to);
      cpSync(from, to, { recursive: true, filter: isNoLock });
    });
  checkFree();
  const staged = filesIn(stagingFolder(paths, "fork", name));
  try {
    await withSessionLock(caller, source, async () => {
      copy(source.files.folder, staged.folder);
      for (const files of [staged, ...conversationsIn(staged)]) await detach(files);
      checkFree();
      for (const folder of agentMemoryFolders(paths.state, source.name)) copy(folder, join(folder, "..", name));
      storing(target.files.folder, () => renameSync(staged.folder, target.files.folder));
    });
  } finally {
    if (existsSync(staged.folder)) discard(paths, staged.folder);
  }
  return { data: { session: name }, text: `Copied "${source.name}" to "${name}".` };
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
