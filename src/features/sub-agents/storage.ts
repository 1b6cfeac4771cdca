/**
 * The sub-agents of a session on disk: agents/ID/ holds a spec and a log.
 * A removed one keeps its folder and its log.
 */
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { asString, type JsonObject } from "../../core/json.ts";
import { newId } from "../../core/text.ts";
import { namesIn, readJson, writeJson } from "../../store/files.ts";
import { withLock } from "../../store/lock.ts";
import { checkName, filesIn, type SessionFiles } from "../../store/paths.ts";

export interface StoredAgent {
  id: string;
  created: string;
  /** Not checked: a person may have edited it. */
  spec: unknown;
}

const SPEC = "spec.json";
const REMOVED_SPEC = "spec.removed.json";

export interface AgentStore {
  filesOf(id: string): SessionFiles;
  /** Every id that was ever given, in use or not. */
  usedIds(): string[];
  /** Those that are not removed, oldest first. */
  living(): StoredAgent[];
  save(id: string, spec: JsonObject): void;
  remove(id: string): void;
  /** For each auto_spawn spec that has been created in this session, the agent's id and the spec's fingerprint. */
  autoSpawned(): JsonObject;
  noteAutoSpawned(key: string, note: { id: string; spec: string }): void;
  /** Runs work while no other call or process can add or remove an agent. */
  exclusively<T>(work: () => T | Promise<T>): Promise<T>;
}

/** The files of each sub-agent that has had a message, also if it was removed since. */
export function conversationsIn(session: SessionFiles): SessionFiles[] {
  const root = join(session.folder, "agents");
  return namesIn(root)
    .map((name) => filesIn(join(root, name)))
    .filter(({ log }) => existsSync(log));
}

/** The store of one session. */
export function agentStore(session: SessionFiles): AgentStore {
  const root = join(session.folder, "agents");
  const folderOf = (id: string): string => join(root, checkName(id, "an agent"));
  const autoFile = join(root, ".auto-spawned.json");
  const usedIds = (): string[] => namesIn(root).filter((name) => !name.startsWith("."));
  const autoSpawned = (): JsonObject => readJson(autoFile);

  function read(id: string): StoredAgent[] {
    const path = join(root, id, SPEC);
    if (!existsSync(path)) return [];
    const { created, spec } = readJson(path);
    return [{ id, created: asString(created), spec }];
  }

  return {
    usedIds,
    autoSpawned,
    filesOf: (id) => filesIn(folderOf(id)),
    living: () =>
      usedIds()
        .flatMap(read)
        .sort((a, b) => (a.created < b.created ? -1 : Number(a.created > b.created))),
    save(id, spec) {
      // A new agent under an old name starts with an empty conversation. The old log is kept beside it.
      if (existsSync(join(folderOf(id), REMOVED_SPEC))) renameSync(folderOf(id), `${folderOf(id)}~${newId()}`);
      writeJson(join(folderOf(id), SPEC), { created: read(id)[0]?.created ?? new Date().toISOString(), spec });
    },
    remove: (id) => renameSync(join(folderOf(id), SPEC), join(folderOf(id), REMOVED_SPEC)),
    noteAutoSpawned: (key, note) => writeJson(autoFile, { ...autoSpawned(), [key]: note }),
    exclusively: (work) => withLock(root, work),
  };
}
