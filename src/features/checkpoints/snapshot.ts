/** Takes snapshots of a tree. It reads the files itself, so no git setting can run a program or change a byte. */
import type { Stats } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import type { Environment } from "../../core/tool.ts";
import { namesIn } from "../../store/files.ts";
import { readText } from "../../store/read.ts";
import { realPath } from "../../store/real-path.ts";
import { contentAt, hasNoLinks, hasSettled, isUnkept, LARGEST_KEPT_BYTES, statsAt, unkeptMark } from "./file-state.ts";
import { lister } from "./listing.ts";
import { getContent, isDueForPruning, openStore, prune, putContent, storeAt, storeName, writeWhole } from "./store.ts";

const MOST_BYTES = 1024 ** 3;
const BYTES_BETWEEN_PRUNINGS = 128 * 1024 * 1024;
/** With more differences than this, a snapshot is saved whole. */
const MOST_DIFFERENCES = 200;

/** A file as a snapshot has it. `ctime` is 0 if it had only just changed, so that the next snapshot reads it again. */
type FileState = { hash: string; mode: number; size: number; ino: number; ctime: number };
type Files = Map<string, FileState>;

export interface Snapshot {
  time: number;
  files: Files;
  folders: string[];
  ignored: string[];
}

/** A snapshot as JSON: the name of a stored list of files, and how it differs from that. */
export interface SavedSnapshot extends Omit<Snapshot, "files"> {
  base: string;
  differences: [string, FileState | null][];
}

export interface Snapshotter {
  /** The name of the store. */
  name: string;
  /** The files of an earlier snapshot are looked at even if they are ignored by now. */
  take(earlier?: Snapshot): Snapshot;
  save(snapshot: Snapshot): SavedSnapshot;
  load(saved: SavedSnapshot): Snapshot | undefined;
}

const isSame = (known: FileState, stats: Stats): boolean =>
  known.ctime === stats.ctimeMs && known.size === stats.size && known.ino === stats.ino && known.mode === stats.mode;

/** The paths whose state differs between two sets of files. */
export function differing(before: Files, after: Files): string[] {
  const paths: string[] = [];
  if (before === after) return paths;
  let shared = 0;
  after.forEach((state, path) => {
    const old = before.get(path);
    if (old) shared++;
    if (old !== state) paths.push(path);
  });
  if (shared < before.size) for (const path of before.keys()) if (!after.has(path)) paths.push(path);
  return paths;
}

/** It starts from what the last process knew of the files. */
export function openSnapshotter(state: string, root: string, env: Environment): Snapshotter {
  const name = storeName(root);
  const store = storeAt(state, name);
  const list = lister(root, env, realPath(state));
  openStore(store);
  const filesIn = (blob: string): Files | undefined =>
    attempt(() => new Map(JSON.parse(String(getContent(store, blob))) as [string, FileState][]));
  const latest = String(attempt(() => parseJson(readText(join(store, "latest")) ?? "")));
  let base = { name: latest, files: filesIn(latest) };
  const stored = new Set(namesIn(store));
  let last: Files = new Map([...(base.files ?? [])].filter(([, { hash }]) => stored.has(hash) || isUnkept(hash)));
  let addedBytes = isDueForPruning(store) ? BYTES_BETWEEN_PRUNINGS : 0;

  function read(path: string, stats: Stats, time: number): FileState {
    const { mode, size, ino, ctimeMs } = stats;
    const bytes = size > LARGEST_KEPT_BYTES ? undefined : attempt(() => contentAt(path, stats));
    addedBytes += bytes?.length ?? 0;
    const hash = bytes ? putContent(store, bytes) : unkeptMark(stats);
    return { hash, mode, size, ino, ctime: hasSettled(stats, time) ? ctimeMs : 0 };
  }

  function take(earlier?: Snapshot): Snapshot {
    const time = Date.now();
    // If the store was deleted meanwhile, every file must be copied again.
    if (!statsAt(store)) last = new Map();
    openStore(store);
    const { files: paths, folders, ignored } = list();
    const unread: [string, Stats][] = [];
    const same: string[] = [];
    let bytes = 0;
    const look = (path: string): void => {
      const stats = statsAt(path);
      const known = last.get(path);
      if (!stats) return;
      if (known && isSame(known, stats)) same.push(path);
      else if (stats.isFile() || stats.isSymbolicLink()) unread.push([path, stats]);
      if (stats.size <= LARGEST_KEPT_BYTES) bytes += stats.size;
    };
    for (const path of paths) look(path);
    if (earlier && ignored.join() !== earlier.ignored.join()) {
      const listed = new Set(paths);
      for (const path of earlier.files.keys()) if (!listed.has(path) && hasNoLinks(dirname(path))) look(path);
    }
    if (bytes > MOST_BYTES) throw new Error("it holds more than 1 GB in files that are not ignored");
    const files: Files = unread.length || same.length < last.size ? new Map() : last;
    if (files !== last) for (const path of same) files.set(path, last.get(path) as FileState);
    for (const [path, stats] of unread) files.set(path, read(path, stats, time));
    last = files;
    return { time, files, folders, ignored };
  }

  function save({ files, ...rest }: Snapshot): SavedSnapshot {
    let paths = base.files && statsAt(join(store, base.name)) && differing(base.files, files);
    if (!paths || paths.length > MOST_DIFFERENCES) {
      base = { name: putContent(store, Buffer.from(JSON.stringify([...files]))), files };
      writeWhole(store, "latest", JSON.stringify(base.name));
      paths = [];
    }
    if (addedBytes >= BYTES_BETWEEN_PRUNINGS) {
      prune(state, store, new Set([base.name, "latest", ...[...files.values()].map(({ hash }) => hash)]));
      addedBytes = 0;
    }
    return { ...rest, base: base.name, differences: paths.map((path) => [path, files.get(path) ?? null]) };
  }

  function load({ base: blob, differences, ...rest }: SavedSnapshot): Snapshot | undefined {
    const files = filesIn(blob);
    for (const [path, file] of differences) file ? files?.set(path, file) : files?.delete(path);
    return files && { ...rest, files };
  }

  return { name, take, save, load };
}
