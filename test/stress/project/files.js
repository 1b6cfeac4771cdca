// The git project in which the storm works.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";

export const SESSIONS = ["one", "two"];
/** The session that works while another is undone. Its files are in a folder of the same name. */
export const BYSTANDER = "bystander";
export const PAGES = 16;
/** Every session adds lines to this one file, just above its last line. */
export const SHARED = "shared.txt";
/** Each command adds a line to ID.start in this folder when it begins, and to ID.end when it is done. */
export const TRACES = "traces";

/** Commands rewrite all of a session's pages at once. */
export const pageOf = (session, number) => `${session}/page-${number}`;

export function createProject(box) {
  box.write(".gitignore", `${TRACES}\n`);
  box.write(SHARED, "END\n");
  for (const session of [...SESSIONS, BYSTANDER])
    for (let number = 0; number < PAGES; number++) box.write(pageOf(session, number), `The first text ${number}.\n`);
  mkdirSync(box.path(TRACES));
  for (const line of ["init -q", "add -A", "-c user.name=A -c user.email=a@example.test commit -qm all"])
    execFileSync("git", line.split(" "), { cwd: box.work, env: box.env });
}

/** The text of each file that an undo may change, by its path. */
export function readTree(box) {
  const paths = SESSIONS.flatMap((session) => readdirSync(box.path(session), { recursive: true, withFileTypes: true }))
    .concat(readdirSync(box.work, { withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => relative(box.work, join(entry.parentPath, entry.name)));
  return Object.fromEntries(paths.map((path) => [path, box.read(path)]));
}

/** True for the file in which new content waits until it replaces the old. */
export const isDraft = (path) => path.endsWith(".tmp");

/** The id of each command that has begun since the last call, once for each time that it did. */
export function takeTraces(box) {
  return readdirSync(box.path(TRACES)).flatMap((name) => {
    const times = box.read(`${TRACES}/${name}`).length;
    rmSync(box.path(`${TRACES}/${name}`));
    return name.endsWith(".start") ? Array(times).fill(name.replace(".start", "")) : [];
  });
}
