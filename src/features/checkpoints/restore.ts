/** Puts files back as they were before some changes. Doing it twice is harmless, so an undo can always be tried again. */
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, type Stats, symlinkSync } from "node:fs";
import { dirname, sep } from "node:path";
import { attempt, messageOf } from "../../core/errors.ts";
import { blobsIn, hashOf } from "../../store/blobs.ts";
import { draftOf, removeDraft } from "../../store/draft.ts";
import { withFileLock } from "../../store/file-lock.ts";
import { replaceFile } from "../../store/files.ts";
import { realPath } from "../../store/real-path.ts";
import { byPath, type Change, storedContent } from "./changes.ts";
import { contentAt, isLink, isUnkept, statsAt, unkeptMark } from "./file-state.ts";

export interface Restoration {
  path: string;
  /** Why the file was not restored, if it was not. */
  fault?: string;
  /** The fault can be mended, so the undo is not over. */
  hasFailed?: boolean;
  text: string;
}

const CHANGED = "it has changed again since";
const leftAlone = (path: string, fault: string): Restoration => ({
  path,
  fault,
  text: `Left ${path} alone: ${fault}.`,
});

/** What `restoreFiles` would do now, in a line for each file. */
export function previewRestoring(state: string, changes: Change[]): Restoration[] {
  return [...byPath(changes)].flatMap(([path, own]) => {
    const plan = attempt(() => planFor(state, path, own));
    if (typeof plan === "string") return { path, fault: plan, text: `Leaves ${path} alone: ${plan}.` };
    return plan ? { path, text: `${plan.content ? "Restores" : "Removes"} ${path}` } : [];
  });
}

/** What became of each file that was not as before already. */
export async function restoreFiles(state: string, changes: Change[]): Promise<Restoration[]> {
  const groups = byPath(changes);
  const results = new Map<string, Restoration | undefined>();
  // New files go first, as one may stand where a folder was, or lie in a folder where a file was.
  for (const isRemoving of [true, false]) {
    for (const [path, own] of groups) {
      if (!earliest(own).before !== isRemoving) continue;
      try {
        results.set(path, await withFileLock(state, path, () => restore(state, path, own)));
      } catch (error) {
        const fault = messageOf(error);
        results.set(path, { path, fault, hasFailed: true, text: `Could not restore ${path}: ${fault}` });
      }
    }
    if (isRemoving) removeNewFolders(changes);
  }
  return [...groups.keys()].flatMap((path) => results.get(path) ?? []);
}

/** Removes the folders that were made for the changes, unless something is in them. */
function removeNewFolders(changes: Change[]): void {
  const made = [...new Set(changes.flatMap(({ new_folder }) => new_folder ?? []))];
  const isNew = (folder: string): boolean => made.some((top) => (folder + sep).startsWith(top + sep));
  for (const { path } of changes)
    for (let folder = dirname(path); folder !== dirname(folder) && isNew(folder); folder = dirname(folder))
      attempt(() => realPath(folder) === folder && rmdirSync(folder));
}

interface Plan {
  /** Absent: the file goes. */
  content?: Buffer;
  mode?: number;
  /** What is there now. */
  stats?: Stats;
  current: string | null;
}

const isDirect = (path: string): boolean => attempt(() => realPath(dirname(path))) === dirname(path);
/** A link and a file with the same bytes are not the same. */
const versionOf = (hash: string | null, mode?: number): string | null => (hash && isLink(mode) ? `link ${hash}` : hash);

/** What must be done to a file, or why it is left alone; undefined if it is as before. */
function planFor(state: string, path: string, changes: Change[]): Plan | string | undefined {
  const first = earliest(changes);
  const found = isDirect(path) ? statsAt(path) : undefined;
  const stats = found?.isDirectory() ? undefined : found;
  const isPlain = isDirect(path) && found === stats;
  if (stats ? !stats.isFile() && !stats.isSymbolicLink() : !isPlain && changes.every(({ store }) => !store))
    return CHANGED;
  const isMarked = stats && changes.some(({ after }) => after === unkeptMark(stats));
  const current = stats ? (isMarked ? unkeptMark(stats) : hashOf(contentAt(path, stats))) : null;
  const [now, original] = [versionOf(current, stats?.mode), versionOf(first.before, first.mode_before)];
  // A mode that the person has set since is theirs.
  const hasAgentsMode = !stats || stats.mode === changes.findLast(({ mode_after }) => mode_after)?.mode_after;
  const oldMode = changes.find(({ mode_before }) => mode_before)?.mode_before;
  const mode = hasAgentsMode && isLink(oldMode) === isLink(first.mode_before) ? oldMode : stats?.mode;
  if (now === original && (!stats || (mode ?? stats.mode) === stats.mode)) return undefined;

  const steps = changes.map((change) => ({
    from: versionOf(change.before, change.mode_before),
    to: versionOf(change.after, change.mode_after),
    isCommand: change.store,
  }));
  // Walks back for as long as a change left exactly that content. The loop also visits what it adds.
  const reached = new Set([now]);
  for (const version of reached) for (const { from, to } of steps) if (to === version) reached.add(from);
  const made = new Set([original, ...steps.map(({ to }) => to)]);
  if (!reached.has(original) || steps.some(({ from, isCommand }) => isCommand && !made.has(from))) return CHANGED;
  if (!first.before) return { stats, current };
  if (isUnkept(first.before)) return "no copy was kept, as it was over 20 MB, unreadable, or moved in from elsewhere";
  const content = storedContent(state, changes, first.before);
  if (!content) return "its old content is no longer stored";
  return {
    content,
    mode: isLink(first.mode_before) ? first.mode_before : isLink(mode) ? oldMode : mode,
    stats,
    current,
  };
}

function restore(state: string, path: string, changes: Change[]): Restoration | undefined {
  for (const { after } of changes) if (after) removeDraft(path, after);
  const plan = planFor(state, path, changes);
  if (typeof plan !== "object") return plan === undefined ? undefined : leftAlone(path, plan);
  const { content, mode, stats, current } = plan;
  // A redo will need what is there now.
  if (stats && current && !isUnkept(current) && !storedContent(state, changes, current))
    attempt(() => blobsIn(earliest(changes).turn.files.blobs).put(contentAt(path, stats)));
  if (!content) {
    rmSync(path);
    return { path, text: `Removed ${path}` };
  }
  if (!stats && !makeRoomFor(path)) return leftAlone(path, "something else is in its place");
  // The person's editor takes no lock of ours.
  const lastCheck = (): void => {
    const latest = statsAt(path);
    if (latest?.ctimeMs !== stats?.ctimeMs || latest?.size !== stats?.size) throw new Error("it was changed just now");
  };
  const draft = draftOf(path, hashOf(content));
  if (stats?.isFile() && !isLink(mode) && (mode ?? stats.mode) === stats.mode) {
    replaceFile(path, content, { lastCheck, draft });
  } else {
    rmSync(draft, { force: true });
    if (isLink(mode)) symlinkSync(content, draft);
    else replaceFile(draft, content, { modeIfNew: mode ?? 0o666, lastCheck });
    if (mode && !isLink(mode)) chmodSync(draft, mode);
    renameSync(draft, path);
  }
  return { path, text: `Restored ${path}` };
}

/** Makes a missing file's folder. False if a link, a file or a folder with something in it is in the way. */
function makeRoomFor(path: string): boolean {
  let above = dirname(path);
  while (!statsAt(above)) above = dirname(above);
  if (!statsAt(above)?.isDirectory() || realPath(above) !== above) return false;
  mkdirSync(dirname(path), { recursive: true });
  attempt(() => rmdirSync(path));
  return !statsAt(path);
}

/** Turns that ran side by side have no common order, so the first change is one that no other turn led up to. */
function earliest(changes: Change[]): Change {
  const firsts = changes.filter(({ turn }, index) => changes[index - 1]?.turn !== turn);
  const follows = (first: Change): boolean =>
    changes.some(({ turn, after }) => turn !== first.turn && after === first.before);
  return firsts.find((first) => !follows(first)) ?? (firsts[0] as Change);
}
