/** `diff`: what the agent has changed in this conversation. */
import { isUtf8 } from "node:buffer";
import { relative } from "node:path";
import { findSecrets } from "../../config/secrets.ts";
import { redact } from "../../core/secrets.ts";
import { looksSecret } from "../../policy/places.ts";
import { hashOf } from "../../store/blobs.ts";
import { turnsSinceFreshStart } from "../../store/log-turns.ts";
import { isInside, realPath } from "../../store/real-path.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { byPath, type Change, changesOf, firstMode, lastMode, storedContent } from "./changes.ts";
import { innerConversations } from "./conversations.ts";
import { contentAt, statsAt } from "./file-state.ts";
import { freshStartTime } from "./find-undo.ts";
import { carryOver, gitPatch, quoted } from "./patch.ts";

interface ChangedFile {
  path: string;
  /** The path from the project's root. */
  name: string;
  status: "added" | "changed" | "removed";
  /** In git's format; "" where `note` says why there is none. */
  patch: string;
  note?: string;
}

/** The files that the agent has changed since the last fresh start, in turns that are not undone. It takes no lock. */
export async function changedFiles(caller: Caller): Promise<ChangedFile[]> {
  const { runtime, options } = caller;
  const session = await sessionOf(caller);
  const root = session.project ?? realPath(options.folder ?? runtime.folder);
  const since = freshStartTime(session.files.log);
  const changes: Change[][] = [];
  for (const files of [session.files, ...(await innerConversations(caller, session))])
    for (const turn of turnsSinceFreshStart(files.log))
      if (turn.excluded !== "undo") changes.unshift(changesOf([{ ...turn, files }]));
  const inOrder = changes
    .flat()
    .filter(({ time = since }) => time >= since)
    .sort((a, b) => (a.time ?? "").localeCompare(b.time ?? ""));
  const secrets = findSecrets(session.config, runtime.env);
  return [...byPath(inOrder)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, own]) => describe(runtime.paths.state, root, path, own, secrets) ?? []);
}

function describe(
  state: string,
  root: string,
  path: string,
  changes: Change[],
  secrets: string[],
): ChangedFile | undefined {
  const [first, last] = [changes[0], changes.at(-1)] as [Change, Change];
  const [oldMode, newMode] = [firstMode(changes), lastMode(changes)];
  if (first.before === last.after && (!first.before || oldMode === newMode)) return undefined;
  const status = first.before ? (last.after ? "changed" : "removed") : "added";
  const file = { path, name: relative(root, path), status, patch: "" } as const;
  if (!isInside(path, root)) return { ...file, note: "is outside this folder, and is left out" };
  if (looksSecret(file.name)) return { ...file, note: "may hold secrets, and is left out" };

  const texts = new Map<string | null, string>([[null, ""]]);
  for (const hash of new Set(changes.flatMap(({ before, after }) => [before, after]))) {
    if (!hash) continue;
    const bytes = storedContent(state, changes, hash) ?? contentIfSame(path, hash);
    if (!bytes) return { ...file, note: "has no stored copy, and is left out" };
    if (bytes.includes(0) || !isUtf8(bytes)) return { ...file, note: "is not UTF-8 text, and is left out" };
    texts.set(hash, redact(bytes.toString(), secrets));
  }
  const textOf = (hash: string | null): string => texts.get(hash) ?? "";
  const own = replay(changes, textOf);
  const mode = statsAt(path)?.mode;
  const patch = gitPatch(
    file.name,
    first.before ? { text: textOf(first.before), mode: oldMode ?? mode } : undefined,
    last.after ? { text: own ?? textOf(last.after), mode: newMode ?? mode } : undefined,
  );
  const note = own === undefined ? "also shows edits of yours, which overlap the agent's" : undefined;
  return patch ? { ...file, patch, note } : undefined;
}

/** The file itself stands in for a stored copy, as long as it has that content. */
function contentIfSame(path: string, hash: string): Buffer | undefined {
  const stats = statsAt(path);
  const bytes = stats?.isFile() && hash.length === 64 ? contentAt(path, stats) : undefined;
  return bytes && hashOf(bytes) === hash ? bytes : undefined;
}

/** The text after the agent's changes alone; undefined if they build on somebody else's. */
function replay(changes: Change[], textOf: (hash: string | null) => string): string | undefined {
  let text = textOf(changes[0]?.before ?? null);
  for (const change of changes) {
    const [before, after] = [textOf(change.before), textOf(change.after)];
    if (text === before || text === after) {
      text = after;
      continue;
    }
    const next = carryOver(before, after, text);
    if (next === undefined) return undefined;
    text = next;
  }
  return text;
}

/** The changes as one patch. The notes come first, where `git apply` passes over them. */
export async function showDiff(caller: Caller): Promise<Report<ChangedFile[]>> {
  const files = await changedFiles(caller);
  const notes = files.flatMap(({ name, note }) => (note ? `# ${quoted(name)} ${note}.\n` : []));
  const text = [...notes, ...files.map(({ patch }) => patch)].join("").slice(0, -1);
  return { data: files, text: text || "# The agent has changed no files in this conversation.", isExact: true };
}
