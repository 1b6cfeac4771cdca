/** Named conversations. */

import { cpSync, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { AgentError } from "../core/errors.ts";
import { columns, count, formatBytes, localTime } from "../core/format.ts";
import { lastRound, unapproved } from "../core/rounds.ts";
import { newId } from "../core/text.ts";
import { agentMemoryFolders } from "../features/memory/storage.ts";
import { deleteJob, readJobs } from "../features/schedule/job-files.ts";
import { makePrivateFolder, namesIn, storing } from "../store/files.ts";
import { openLog } from "../store/log.ts";
import { logSize, openPause, turnsBackward } from "../store/log-reader.ts";
import { filesIn, sessionFiles, sessionNames } from "../store/paths.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { type Session, sessionOf, withSessionLock } from "../turn/session-lock.ts";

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
  if (sessionNames(caller.runtime.paths).includes(session.name)) return session;
  throw new AgentError("usage", `There is no session "${session.name}". See: agent sessions`);
}

const isNoLock = (path: string): boolean => !/(\.jsonl|\.md|\/agents)\.lock(\.[^/]*)?$/.test(path);

/** Copies the current session, with its sub-agents, to a new name. The copy appears whole or not at all. */
export async function forkSession(caller: Caller, name: string): Promise<Report> {
  const [source, target] = [await existing(caller), await sessionOf(caller, name)];
  if (namesIn(target.files.folder).length)
    throw new AgentError("usage", `The session "${name}" exists already. Choose another name.`);
  const staged = join(target.files.folder, `../.fork-${newId()}`);
  try {
    await withSessionLock(caller, source, () =>
      storing(staged, () => {
        makePrivateFolder(staged);
        cpSync(source.files.folder, staged, { recursive: true, filter: isNoLock });
      }),
    );
    await closePause(filesIn(staged).log);
    storing(target.files.folder, () => renameSync(staged, target.files.folder));
  } finally {
    rmSync(staged, { recursive: true, force: true });
  }
  for (const folder of agentMemoryFolders(caller.runtime.paths.state, source.name)) {
    storing(folder, () => cpSync(folder, join(folder, "..", name), { recursive: true, filter: isNoLock }));
  }
  return { data: { session: name }, text: `Copied "${source.name}" to "${name}".` };
}

/** A pause is used once, so it stays with the original. */
async function closePause(path: string): Promise<void> {
  if (!openPause(path)) return;
  const [last] = turnsBackward(path);
  const log = await openLog(path, { timeoutMs: 0 });
  log.append(...unapproved(lastRound(last?.entries ?? [])));
  log.close();
}

/** Deletes a session with its log, once it has no turn of its own running. A sub-agent's turn ends with an error. */
export async function removeSession(caller: Caller, name: string): Promise<Report> {
  const session = await existing(caller, name);
  const doomed = join(session.files.folder, `../.removed-${newId()}`);
  await withSessionLock(caller, session, () => storing(doomed, () => renameSync(session.files.folder, doomed)));
  for (const folder of [doomed, ...agentMemoryFolders(caller.runtime.paths.state, name)])
    storing(folder, () => rmSync(folder, { recursive: true }));
  const jobs = readJobs(caller.runtime.paths.state).jobs.filter((job) => job.session === name);
  for (const { id } of jobs) deleteJob(caller.runtime.paths.state, id);
  return {
    data: { session: name },
    text: `Removed "${name}"${jobs.length ? ` and its ${count(jobs.length, "job")}` : ""}.`,
  };
}
