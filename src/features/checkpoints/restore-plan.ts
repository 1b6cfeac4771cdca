/** Decides whether one file may be put back, and to what. It changes nothing. */
import type { Stats } from "node:fs";
import { dirname } from "node:path";
import { hashOf } from "../../store/blobs.ts";
import { type Change, firstMode, isByCommand, lastMode, storedContent } from "./changes.ts";
import { contentAt, hasNoLinks, isLink, isUnkept, statsAt, unkeptMark } from "./file-state.ts";

interface Plan {
  /** What the file is to hold. Without it, the file is removed. */
  content?: Buffer;
  mode?: number;
  /** What is there now, and its hash. */
  stats?: Stats;
  current: string | null;
}

const CHANGED = "it has changed again since";

/** A link and a file with the same bytes are not the same version. */
const versionOf = (hash: string | null, mode?: number): string | null => (hash && isLink(mode) ? `link ${hash}` : hash);

/** What must be done to take a file's changes back, or why it is left alone. Undefined if it is as before already. */
export function planFor(state: string, path: string, changes: Change[]): Plan | string | undefined {
  const first = earliest(changes);
  const isReachable = hasNoLinks(dirname(path));
  const found = isReachable ? statsAt(path) : undefined;
  const stats = found?.isDirectory() ? undefined : found;
  if (stats && !stats.isFile() && !stats.isSymbolicLink()) return CHANGED;
  // Only a command can have put a folder in the file's place, or a link in the place of its folder.
  if ((!isReachable || found !== stats) && !changes.some(isByCommand)) return CHANGED;
  const isMarked = stats && changes.some(({ after }) => after === unkeptMark(stats));
  const current = stats ? (isMarked ? unkeptMark(stats) : hashOf(contentAt(path, stats))) : null;
  const [now, original] = [versionOf(current, stats?.mode), versionOf(first.before, first.mode_before)];
  // A mode that the person has set since is theirs.
  const hasAgentsMode = !stats || stats.mode === lastMode(changes);
  const oldMode = firstMode(changes);
  const mode = hasAgentsMode && isLink(oldMode) === isLink(first.mode_before) ? oldMode : stats?.mode;
  if (now === original && (!stats || (mode ?? stats.mode) === stats.mode)) return undefined;
  if (!isAllAgentsWork(changes, original, now)) return CHANGED;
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

/** True if the changes alone lead from the original version to the present one, and no command overwrote another's. */
function isAllAgentsWork(changes: Change[], original: string | null, now: string | null): boolean {
  const steps = changes.map((change) => ({
    from: versionOf(change.before, change.mode_before),
    to: versionOf(change.after, change.mode_after),
    change,
  }));
  // Walks back for as long as a change left exactly that version. The loop also visits what it adds.
  const reached = new Set([now]);
  for (const version of reached) for (const { from, to } of steps) if (to === version) reached.add(from);
  const made = new Set([original, ...steps.map(({ to }) => to)]);
  return reached.has(original) && steps.every(({ from, change }) => !isByCommand(change) || made.has(from));
}

/** Turns that ran side by side have no common order, so the first change is one that no other turn led up to. */
export function earliest(changes: Change[]): Change {
  const firsts = changes.filter(({ turn }, index) => changes[index - 1]?.turn !== turn);
  const follows = (first: Change): boolean =>
    changes.some(({ turn, after }) => turn !== first.turn && after === first.before);
  return firsts.find((first) => !follows(first)) ?? (firsts[0] as Change);
}
