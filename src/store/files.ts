/** File operations that all stored state shares: private to its owner, and never left half written. */

import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { AgentError, attempt, codeOf, messageOf, unlessMissing } from "../core/errors.ts";
import { asObject, type JsonObject, parseJson } from "../core/json.ts";
import { newId } from "../core/text.ts";
import { MAX_TEXT_BYTES, readText } from "./read.ts";
import { realPath } from "./real-path.ts";

export const PRIVATE_FILE = 0o600;

/** Makes a folder and its parents, for the owner alone. */
export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** The names in a folder, sorted; none if it does not exist. */
export const namesIn = (folder: string): string[] => unlessMissing(() => readdirSync(folder).sort()) ?? [];

interface Replacing {
  modeIfNew?: number;
  /** Runs just before the file is replaced. If it throws, the file stays as it is. */
  lastCheck?: () => void;
  /** Where to write first. No other process may use this path meanwhile. Default: a random name beside the file. */
  draft?: string;
}

/** Replaces a file in one step, through any link, and keeps its mode and owner. A crash leaves the old or the new. */
export function replaceFile(
  path: string,
  content: Uint8Array | string,
  { modeIfNew = PRIVATE_FILE, lastCheck, draft }: Replacing = {},
): void {
  const target = realPath(path);
  const old = statSync(target, { throwIfNoEntry: false });
  if (old) accessSync(target, constants.W_OK);
  if (draft) rmSync(draft, { force: true });
  const temporary = draft ?? join(dirname(target), `.${newId()}.tmp`);
  const file = openSync(temporary, "wx", old ? PRIVATE_FILE : modeIfNew);
  try {
    writeFileSync(file, content);
    if (old) {
      attempt(() => fchownSync(file, old.uid, old.gid));
      fchmodSync(file, old.mode);
    }
    fsyncSync(file);
    lastCheck?.();
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  } finally {
    closeSync(file);
  }
}

/** A new file survives a power cut only once its folder is synced. A file system that refuses this does not need it. */
export function syncFolder(path: string): void {
  const folder = openSync(path, "r");
  attempt(() => fsyncSync(folder));
  closeSync(folder);
}

const REMEDIES: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space and try again.",
  EDQUOT: "The disk quota is used up. Free some space and try again.",
  EFBIG: "The file has reached the largest size allowed. Raise that limit, or use another --session.",
};

/** Runs a write to our state; a failure becomes an error that ends the turn and names the remedy. */
export function storing<T>(path: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    if (error instanceof AgentError) throw error;
    const remedy = REMEDIES[codeOf(error)] ?? "Make it writable, or set AGENT_HOME to a folder that is.";
    throw new AgentError("storage", `Cannot write ${path} (${codeOf(error) || messageOf(error)}). ${remedy}`);
  }
}

/** Replaces a file of our own state, making its folder if need be. */
export function storeFile(path: string, content: Uint8Array | string): void {
  storing(path, () => {
    makePrivateFolder(dirname(path));
    replaceFile(path, content);
  });
}

/** Stores a value as JSON that a person can read. */
export const writeJson = (path: string, value: unknown): void => storeFile(path, `${JSON.stringify(value, null, 2)}\n`);

/** The object in a JSON file of our own; an empty one if the file is missing or damaged. */
export const readJson = (path: string): JsonObject =>
  asObject(attempt(() => parseJson(readText(path, 64 * MAX_TEXT_BYTES) ?? "")));

/** The names of the JSON files in a folder, without their ending. */
export const idsIn = (folder: string): string[] =>
  namesIn(folder).flatMap((name) => /^([^.].*)\.json$/.exec(name)?.[1] ?? []);
