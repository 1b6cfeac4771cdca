/** What a command sees on Linux, as bubblewrap's flags. The view starts empty, and only what is listed is added. */
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { existing, isInAny, outermost } from "../../store/path-lists.ts";
import { isInside } from "../../store/real-path.ts";
import type { SandboxPolicy } from "./policy.ts";
import { LINUX_FOLDERS } from "./system-folders.ts";

const READABLE_BY_ALL = 0o004;

/** Node and the folders of its libraries, which the broker needs wherever they are installed. */
function nodeFiles(): string[] {
  const mapped = attempt(() => readFileSync("/proc/self/maps", "utf8"))?.match(/\/.*\.so[.\d]*$/gm) ?? [];
  return [process.execPath, ...mapped.map(dirname).filter((folder) => basename(folder).startsWith("lib"))];
}

/** The files that not everyone may read. Root owns those such as /etc/shadow, so it could read them with no capability. */
function privateFilesIn(folder: string): string[] {
  return (attempt(() => readdirSync(folder)) ?? []).flatMap((name) => {
    const path = join(folder, name);
    const stats = attempt(() => lstatSync(path));
    if (stats && !(stats.mode & READABLE_BY_ALL)) return [path];
    return stats?.isDirectory() ? privateFilesIn(path) : [];
  });
}

/** The folders between a path and the writable folder that holds it. */
function foldersAbove(path: string, write: string[]): string[] {
  const parent = dirname(path);
  return parent !== path && isInAny(parent, write) ? [parent, ...foldersAbove(parent, write)] : [];
}

/** Paths that do not exist are left out, as a mount would create them. */
export function mountFlags(
  policy: SandboxPolicy,
  home: string | undefined,
  coverFor: (file: string) => string,
): string[] {
  const links = LINUX_FOLDERS.filter((path) => attempt(() => lstatSync(path).isSymbolicLink()));
  const system = existing([...LINUX_FOLDERS, ...(policy.network ? ["/etc/resolv.conf"] : [])]);
  const secret = existing([...policy.hidden, ...(process.getuid?.() === 0 ? privateFilesIn("/etc") : [])]);
  const needed = existing([policy.folder, policy.temporary, ...nodeFiles()]);
  // What commands cannot do without is shown even inside a hidden folder.
  const isCovered = (path: string, cover: string): boolean =>
    isInside(path, cover) && !needed.some((each) => isInside(path, each) && isInside(each, cover));
  const allowed = (paths: string[]): string[] =>
    existing(paths).filter((path) => !secret.some((cover) => isCovered(path, cover)));
  const write = allowed([...policy.write, policy.temporary]);
  const read = allowed([...policy.read, ...needed]).filter((path) => !isInAny(path, write));
  const readOnly = allowed(policy.readOnly).filter((path) => isInAny(path, write));
  // The home folder may lie in a system folder, or in /tmp. Either way it is there, empty and read-only.
  const emptyHome = existing(home ? [home] : []).filter((path) => path !== "/tmp" && !system.includes(path));
  const shown = [...read, ...write];
  const hidden = [
    ...emptyHome.filter((path) => path !== "/" && !isInAny(path, shown)),
    ...secret.filter((path) => isInAny(path, [...system, ...shown]) && allowed([dirname(path)]).length > 0),
  ];
  const hiddenFolders = [...new Set(hidden)].filter((path) => attempt(() => statSync(path).isDirectory()));
  // A mount point cannot be renamed. Otherwise a command could move a protected file away from its name.
  const pinned = [...readOnly, ...hidden].flatMap((path) => foldersAbove(path, write));

  // Of two entries for one path, the later one holds.
  const mounts = new Map<string, string[]>([
    ["/dev", ["--dev"]],
    ["/proc", ["--proc"]],
    ["/tmp", ["--tmpfs"]],
  ]);
  for (const path of links)
    if (existsSync(path) && !shown.includes("/")) mounts.set(path, ["--symlink", readlinkSync(path)]);
  for (const path of [...outermost(system), ...read]) mounts.set(path, ["--ro-bind", path]);
  for (const path of [...write, ...pinned]) mounts.set(path, [isInAny(path, readOnly) ? "--ro-bind" : "--bind", path]);
  for (const path of readOnly) mounts.set(path, ["--ro-bind", path]);
  for (const path of hidden)
    mounts.set(path, hiddenFolders.includes(path) ? ["--tmpfs"] : ["--ro-bind", coverFor(path)]);
  const parentsFirst = [...mounts].sort(([one], [other]) => one.length - other.length);
  return [
    ...parentsFirst.flatMap(([path, flags]) => [...flags, path]),
    ...[...hiddenFolders, ...(mounts.has("/") ? [] : ["/"])].flatMap((path) => ["--remount-ro", path]),
  ];
}
