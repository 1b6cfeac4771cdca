/** Finds the paths in a tree that a sandbox must guard. After the first look, only folders that changed are read. */
import { type Dirent, type FSWatcher, readdirSync, statfsSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { attempt, codeOf } from "../../../core/errors.ts";

/** `skip` neither reports a path nor looks into it. */
type Finding = "hide" | "protect" | "skip";
export type Classifier = (path: string, entry: Dirent) => Finding | undefined;
export type Found = Record<"hide" | "protect", string[]>;

export interface Survey {
  /** What is there now. The same object is given for as long as no name in the tree has changed. */
  look(): Promise<Found>;
  close(): void;
}

interface Listing extends Found {
  folders: string[];
  watcher?: FSWatcher;
  stamp?: string;
}

/** ext4, XFS, Btrfs, ZFS, tmpfs and overlayfs. On these, a change's event is queued before the change returns. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0x01021994, 0x794c7630];
/** Linux drops events silently once its queue is full, so after this many, everything is read again. */
const MOST_EVENTS = 8000;
/** Watches are shared with the person's editor. Further folders are checked by their times. */
const MOST_WATCHES = 4000;
/** A folder that changed this recently could change again and keep its time. */
const CLOCK_STEP_MS = 50;

function stampOf(folder: string): string | undefined {
  const stats = attempt(() => statSync(folder));
  return stats && Date.now() - stats.ctimeMs > CLOCK_STEP_MS ? `${stats.ino} ${stats.ctimeMs}` : undefined;
}

export function openSurvey(root: string, classify: Classifier): Survey {
  const canWatch = process.platform === "linux" && LOCAL_FILE_SYSTEMS.includes(statfsSync(root).type);
  const listings = new Map<string, Listing>();
  const unwatched = new Map<string, Listing>();
  const changed = new Set<string>();
  let events = 0;
  let found: Found | undefined;

  const watchFolder = (folder: string): FSWatcher =>
    watch(folder, { persistent: false }, (kind, name) => {
      events++;
      if (kind !== "rename") return;
      changed.add(folder);
      // A folder of that name may have been replaced by another.
      if (name && listings.has(join(folder, name))) forget(join(folder, name));
    }).on("error", () => changed.add(folder));

  function forget(folder: string): void {
    const listing = listings.get(folder);
    listings.delete(folder);
    unwatched.delete(folder);
    listing?.watcher?.close();
    listing?.folders.forEach(forget);
  }

  function read(folder: string): void {
    const old = listings.get(folder);
    const watcher =
      old?.watcher ?? (canWatch && listings.size < MOST_WATCHES ? attempt(() => watchFolder(folder)) : undefined);
    const listing: Listing = { hide: [], protect: [], folders: [], watcher, stamp: watcher ? "" : stampOf(folder) };
    listings.set(folder, listing);
    if (!watcher) unwatched.set(folder, listing);
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      // A command could open a folder that we cannot list.
      if (codeOf(error) !== "ENOENT") listing.hide.push(folder);
    }
    for (const entry of entries) {
      const path = `${folder}/${entry.name}`;
      const finding = classify(path, entry);
      if (finding && finding !== "skip") listing[finding].push(path);
      else if (!finding && entry.isDirectory()) listing.folders.push(path);
    }
    const present = new Set(listing.folders);
    for (const each of old?.folders ?? []) if (!present.has(each)) forget(each);
    for (const each of present) if (!listings.has(each)) read(each);
    found = undefined;
  }

  return {
    async look() {
      // The event loop collects the queued events between these two waits.
      await nextTick();
      await nextTick();
      if (events > MOST_EVENTS) forget(root);
      events = 0;
      if (!listings.has(root)) read(root);
      for (const [folder, { stamp }] of unwatched) if (!stamp || stamp !== stampOf(folder)) changed.add(folder);
      for (const folder of changed) if (listings.has(folder)) read(folder);
      changed.clear();
      const all = (kind: keyof Found): string[] => [...listings.values()].flatMap((each) => each[kind]).sort();
      found ??= { hide: all("hide"), protect: all("protect") };
      return found;
    },
    close: () => forget(root),
  };
}
