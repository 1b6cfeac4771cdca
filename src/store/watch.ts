import { type FSWatcher, statSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { attempt } from "../core/errors.ts";
import { makePrivateFolder } from "./files.ts";

/** An editor's save, like an append, is several events. */
const SETTLE_MS = 30;
/** For where the system will not watch, as when its watches are used up. */
const POLL_MS = 2000;

/**
 * Calls back soon after a wanted file in a folder has changed, also once the folder has been removed and made again.
 * It uses no CPU while nothing happens. Returns the function that stops it.
 */
export function watchFolder(folder: string, isWanted: (name: string) => boolean, changed: () => void): () => void {
  const identity = (): number | undefined => attempt(() => statSync(folder).ino);
  let watcher: FSWatcher | undefined;
  let watched: number | undefined;
  let timer: NodeJS.Timeout | undefined;

  function arm(): void {
    watcher?.close();
    attempt(() => makePrivateFolder(folder));
    watched = identity();
    watcher = attempt(() => watch(folder, onEvent).on("error", () => {}));
    if (!watcher) timer = setTimeout(settled, POLL_MS);
  }

  function onEvent(_: string, name: string | null): void {
    if (name === null || isWanted(name) || identity() !== watched) timer ??= setTimeout(settled, SETTLE_MS);
  }

  function settled(): void {
    timer = undefined;
    if (!watcher || identity() !== watched) arm();
    changed();
  }

  arm();
  return () => {
    clearTimeout(timer);
    watcher?.close();
  };
}

/** The same for one file. Its folder is watched, as editors replace a file to save it. */
export const watchOneFile = (path: string, changed: () => void): (() => void) =>
  watchFolder(dirname(path), (name) => name === basename(path), changed);
