/** Logs what a command changed, from a snapshot before it and one after it. */
import { rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { FileChangeEntry } from "../../core/entries.ts";
import { attempt, messageOf } from "../../core/errors.ts";
import { newId } from "../../core/text.ts";
import { isDraft } from "../../store/draft.ts";
import { idsIn, makePrivateFolder, readJson } from "../../store/files.ts";
import { runningIn } from "../../store/paths.ts";
import { isInside, realPath } from "../../store/real-path.ts";
import type { ChangeLog } from "../../turn/handle.ts";
import type { Runtime, Setup } from "../../turn/types.ts";
import { statsAt, TICK_MS, unkeptMark } from "./file-state.ts";
import { withoutOthersEdits } from "./other-sessions.ts";
import { differing, openSnapshotter, type SavedSnapshot, type Snapshot, type Snapshotter } from "./snapshot.ts";
import { renew, storeAt, writeWhole } from "./store.ts";

/** How often a running command's snapshot file is touched. After a kill, the file's time says when the command died. */
const PULSE_MS = 100;

const snapshotterFor = (runtime: Runtime, root: string): Promise<Snapshotter> =>
  runtime.keep(`snapshots of ${root}`, async () => ({
    ...openSnapshotter(runtime.paths.state, root, runtime.env),
    close() {},
  }));

/** Runs a command between two snapshots. Where none can be taken, the person is told first, and it runs all the same. */
export async function withSnapshots<T>(setup: Setup, log: ChangeLog, run: () => Promise<T>): Promise<T> {
  const { runtime } = setup;
  const root = setup.project ?? setup.folder;
  const warn = (error: unknown): void =>
    setup.warnOnce(`Undo cannot take back what commands change in ${root}: ${messageOf(error)}.`);
  const [folder, name] = [runningIn(log.files), `${newId()}.json`];
  let snapshotter: Snapshotter;
  let before: Snapshot;
  try {
    if (isInside(realPath(runtime.paths.home), root)) throw new Error("it is too wide. Work in a project's folder");
    snapshotter = await snapshotterFor(runtime, root);
    before = snapshotter.take();
    makePrivateFolder(folder);
    writeWhole(folder, name, JSON.stringify({ root, ...snapshotter.save(before) }));
  } catch (error) {
    warn(error);
    return run();
  }
  const pulse = setInterval(() => renew(folder, name), PULSE_MS).unref();
  try {
    return await run();
  } finally {
    clearInterval(pulse);
    let changes: FileChangeEntry[] = [];
    try {
      changes = changesSince(runtime, log, snapshotter, before);
    } catch (error) {
      warn(error);
    }
    if (changes.length) log.record(changes);
    rmSync(join(folder, name), { force: true });
  }
}

/** Logs the changes of commands whose agent was killed. Call it under the log's lock. */
export async function recoverChanges(runtime: Runtime, log: ChangeLog): Promise<void> {
  const folder = runningIn(log.files);
  for (const path of idsIn(folder).map((id) => join(folder, `${id}.json`))) {
    const { root, ...saved } = readJson(path);
    const snapshotter = typeof root === "string" ? await snapshotterFor(runtime, root) : undefined;
    const before = attempt(() => snapshotter?.load(saved as unknown as SavedSnapshot));
    const died = statSync(path).mtimeMs + 2 * PULSE_MS;
    const changes = (snapshotter && before && attempt(() => changesSince(runtime, log, snapshotter, before))) || [];
    const isLater = (change: FileChangeEntry): boolean => (statsAt(change.path)?.ctimeMs ?? 0) > died;
    const time = new Date(died).toISOString();
    log.record(changes.filter((change) => !isLater(change)).map((change) => ({ ...change, time })));
    rmSync(path);
  }
}

function changesSince(runtime: Runtime, log: ChangeLog, snapshotter: Snapshotter, before: Snapshot): FileChangeEntry[] {
  const after = snapshotter.take(before);
  // Another process's edit may have been under way at either snapshot.
  const paths = differing(before.files, after.files).filter((path) => !isDraft(path));
  if (!paths.length) return [];
  const [folders, ignored] = [new Set(before.folders), new Set(before.ignored)];
  const wasIgnored = (path: string): boolean => ignored.has(path) || (path !== "/" && wasIgnored(dirname(path)));
  const outermostNew = (folder: string): string | undefined =>
    folders.has(folder) || folder === "/" ? undefined : (outermostNew(dirname(folder)) ?? folder);
  let inodes: Set<number> | undefined;
  /** A file that was moved here from where no snapshot looks may be the only copy, so undo must not remove it. */
  const markIfMovedIn = (path: string): string | null => {
    const stats = statsAt(path);
    if (!stats?.birthtimeMs || stats.birthtimeMs >= before.time - TICK_MS) return null;
    inodes ??= new Set([...before.files.values()].map(({ ino }) => ino));
    return inodes.has(stats.ino) ? null : unkeptMark(stats);
  };
  const time = new Date().toISOString();
  const changes = paths.sort().flatMap((path): FileChangeEntry[] => {
    const [old, now] = [before.files.get(path), after.files.get(path)];
    if (old ? old.hash === now?.hash && old.mode === now.mode : wasIgnored(path)) return [];
    if (old) renew(storeAt(runtime.paths.state, snapshotter.name), old.hash);
    return [
      {
        kind: "file_change",
        path,
        before: old?.hash ?? markIfMovedIn(path),
        after: now?.hash ?? "",
        time,
        new_folder: old ? undefined : outermostNew(dirname(path)),
        store: snapshotter.name,
        mode_before: old?.mode,
        mode_after: now?.mode,
      },
    ];
  });
  return withoutOthersEdits(changes, runtime.paths, log.files.log, before.time);
}
