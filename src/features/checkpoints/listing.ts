/** Lists a tree as git would see it, reading again only the folders that have changed. */
import { join } from "node:path";
import { attempt } from "../../core/errors.ts";
import type { Environment } from "../../core/tool.ts";
import { gitFolders } from "../../store/git-folder.ts";
import { type FolderView, viewFolder } from "../../tools/walk.ts";
import { hasSettled, statsAt } from "./file-state.ts";

const MOST_FILES = 100_000;

interface Listing {
  files: string[];
  folders: string[];
  /** The outermost paths that were passed over. */
  ignored: string[];
}

/** A folder as the last listing saw it. `stamp` is that of the folder, and `rules` that of its `ruleFiles`. */
interface Known {
  view: FolderView;
  stamp: string | undefined;
  ruleFiles: string[];
  rules: string | undefined;
}

/** Differs when any of the paths has changed; undefined if it is too early to tell. */
function stampOf(paths: string[], now: number): string | undefined {
  const all = paths.map(statsAt);
  if (all.some((stats) => stats && !hasSettled(stats, now))) return undefined;
  return all.map((stats) => stats && `${stats.ino}-${stats.ctimeMs}`).join();
}

/** The files in a folder that decide what git ignores. */
function ruleFilesIn(folder: string): string[] {
  const git = statsAt(join(folder, ".git")) && attempt(() => gitFolders(folder));
  const own = git ? [join(git.own, "index"), join(git.common, "config"), join(git.common, "info/exclude")] : [];
  return [join(folder, ".gitignore"), ...own].filter(statsAt);
}

/** A function that lists the tree as it is now. It never enters our own state folder. */
export function lister(root: string, env: Environment, state: string): () => Listing {
  let known = new Map<string, Known>();
  return () => {
    const listing: Listing = { files: [], folders: [], ignored: [] };
    const next = new Map<string, Known>();
    const now = Date.now();
    function visit(folder: string, outer: FolderView | undefined, hasSameOuterRules: boolean): void {
      const old = hasSameOuterRules ? known.get(folder) : undefined;
      const stamp = stampOf([folder], now);
      const hasSameNames = stamp !== undefined && stamp === old?.stamp;
      const ruleFiles = hasSameNames ? old.ruleFiles : ruleFilesIn(folder);
      const rules = stampOf(ruleFiles, now);
      const hasSameRules = rules !== undefined && rules === old?.rules;
      const view =
        hasSameNames && hasSameRules ? old.view : viewFolder(folder, env, outer, hasSameRules ? old.view : undefined);
      next.set(folder, { view, stamp, ruleFiles, rules });
      listing.folders.push(folder);
      for (const path of view.files) listing.files.push(path);
      for (const path of view.ignored) listing.ignored.push(path);
      if (listing.files.length > MOST_FILES) throw new Error("it has more than 100,000 files that are not ignored");
      for (const inner of view.folders) if (inner !== state) visit(inner, view, hasSameRules);
    }
    visit(root, undefined, true);
    known = next;
    return listing;
  };
}
