// A sample is a state folder and two working folders as one release left them: `work` is a git repository, and
// `plain` is not. Its reports.json holds what that release printed about them.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/**
 * What a sample has in place of everything that depends on where it lies: its root, the name of its project, and the name
 * of that project's snapshots. The root is as long as a sandbox's usually is, so that stored byte offsets stay right.
 */
export const SAMPLE_PLACE = ["/sample____________", "work-sample", "sample-snapshots"];

const sha256 = (text) => createHash("sha256").update(text, "latin1").digest("hex");

/** The same three for a sandbox, as the given command names them. */
export async function placeOf(box, command) {
  const { stdout } = await box.run(["config", "show"], { command });
  const [project = SAMPLE_PLACE[1]] = /\bwork-\w{6}\b/.exec(stdout) ?? [];
  return [box.root, project, sha256(box.work).slice(0, 16)];
}

/** Copies a sample, and puts the new place for the old in the names and contents of its files. */
export function copySample(from, to, oldPlace, newPlace) {
  const replacements = oldPlace.map((old, index) => [old, newPlace[index]]);
  const moved = (text) => replacements.reduce((result, [old, fresh]) => result.replaceAll(old, fresh), text);
  const read = (name) => readFileSync(join(from, name), "latin1");
  // A lock is left out, as it names a process and the machine that it ran on.
  const names = readdirSync(from, { recursive: true }).filter(
    (name) => !/^home|\.git\b|\.lock\b/.test(name) && statSync(join(from, name)).isFile(),
  );
  // A snapshot's list of files holds paths, and is named by its hash.
  for (const name of names.filter((each) => /snapshots\/.*\/[0-9a-f]{64}$/.test(each)))
    replacements.push([basename(name), sha256(moved(read(name)))]);
  for (const name of names) {
    const target = join(to, moved(name));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, moved(read(name)), "latin1");
  }
}

export const makeRepository = (box) => execFileSync("git", ["init", "-q"], { cwd: box.work, env: box.env });
