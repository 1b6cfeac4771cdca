/** Which project a working folder belongs to, and which entries under `projects:` are about it. */
import { relative } from "node:path";
import { attempt } from "../core/errors.ts";
import { configPath, type Paths } from "../store/paths.ts";
import { projectOf } from "../store/project.ts";
import { isInside, realPath } from "../store/real-path.ts";

interface Place {
  /** The root of the project that holds the working folder. */
  project?: string;
  /** That root, or the working folder itself outside any project. */
  root: string;
}

/** Where work in a folder belongs. */
export function placeOf(folder: string, { home }: Paths): Place {
  const real = realPath(folder);
  const project = projectOf(real, attempt(() => realPath(home)) ?? home);
  return { project, root: project ?? real };
}

const folderOf = (key: string, paths: Paths): string | undefined =>
  attempt(() => realPath(configPath(key || "~", paths)));

/** The keys that name this place, however they spell its path. */
export const keysFor = (projects: object, { root }: Place, paths: Paths): string[] =>
  Object.keys(projects).filter((key) => folderOf(key, paths) === root);

/** The keys that name a folder below this project's root, and so never apply. */
export const keysBelow = (projects: object, project: string, paths: Paths): string[] =>
  Object.keys(projects).filter((key) => {
    const folder = folderOf(key, paths);
    return folder && folder !== project && isInside(folder, project) && placeOf(folder, paths).project === project;
  });

/** The key under which to save a setting for work in a folder: the one that is there, or else a new one. */
export function keyToSaveUnder(projects: object, folder: string, paths: Paths): string {
  const place = placeOf(folder, paths);
  const home = realPath(paths.home);
  // A bare ~ is no key in YAML, so the home folder is written with a slash.
  const fresh = isInside(place.root, home) ? `~/${relative(home, place.root)}` : place.root;
  return keysFor(projects, place, paths).findLast(Boolean) ?? fresh;
}
