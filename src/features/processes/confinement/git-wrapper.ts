/** Puts a wrapper around git, so that it does not report hidden files as deleted. This is a convenience, and guards nothing. */
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Environment } from "../../../core/tool.ts";
import type { SandboxPolicy } from "../../../process/sandbox/policy.ts";
import { findProgram, pathFolders } from "../../../process/search-path.ts";
import script from "./git-wrapper.sh?raw";

const PROGRAMS = "cache/bin";
/** A command cannot start with a variable that is much longer. */
const MOST_BYTES = 100_000;

export function installGitWrapper(temporary: string): void {
  mkdirSync(join(temporary, PROGRAMS), { recursive: true });
  writeFileSync(join(temporary, PROGRAMS, "git"), script, { mode: 0o755 });
}

/** The environment with our git first on PATH, if anything is out of sight. */
export function withGitWrapper(env: Environment, policy: SandboxPolicy, project: string | undefined): Environment {
  const { folder, temporary, hidden } = policy;
  if (!hidden.length && (project ?? folder) === folder) return env;
  // An agent that itself runs in a sandbox has this script on PATH, which must not call itself.
  const git = env.SANDBOX_GIT ?? findProgram("git", pathFolders(env));
  if (!git) return env;
  let bytes = 0;
  const listed = hidden.filter((path) => {
    bytes += Buffer.byteLength(path) + 1;
    return bytes < MOST_BYTES;
  });
  return {
    ...env,
    PATH: join(temporary, PROGRAMS) + delimiter + env.PATH,
    SANDBOX_GIT: git,
    SANDBOX_FOLDER: folder,
    SANDBOX_HIDDEN: listed.join("\n"),
  };
}
