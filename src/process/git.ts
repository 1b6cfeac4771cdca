/**
 * Runs git for the agent's own questions. Nobody approves these, so git must not start a program that a repository's
 * config names. What can be read without running git is in store/git-folder.ts.
 */
import { execFile, spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Environment } from "../core/tool.ts";
import { gitFile, gitFolders } from "../store/git-folder.ts";

const SAFE_OPTIONS = ["--no-optional-locks", "-c", "core.fsmonitor="];
/** The count saves the model one round at best, so a large repository is not waited for. */
const STATUS_PATIENCE_MS = 300;

const settingsFor = (env: Environment, timeout: number) => ({
  cwd: "/",
  env: { ...env, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" },
  timeout,
  maxBuffer: Number.POSITIVE_INFINITY,
});

/** The items that a git command prints with `-z`. There are none if git is missing, fails or takes too long. */
export function askGit(args: string[], env: Environment, timeoutMs: number): string[] {
  const { stdout, status } = spawnSync("git", [...SAFE_OPTIONS, ...args], {
    ...settingsFor(env, timeoutMs),
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
  });
  return status === 0 ? stdout.split("\0").slice(0, -1) : [];
}

/** How many paths have uncommitted changes. Undefined where git is missing, slow or not safe to run. */
export function countUncommitted(root: string, env: Environment): Promise<number | undefined> {
  const { own, common } = gitFolders(root);
  // A repository's own config can name filters, which are programs that git status would run.
  const config = gitFile(join(common, "config")) + gitFile(join(own, "config.worktree"));
  if (!config || /\[\s*(filter|include)/i.test(config)) return Promise.resolve(undefined);
  const { PATH, HOME, XDG_CONFIG_HOME } = env;
  const args = [...SAFE_OPTIONS, "-C", root, "status", "--porcelain", "--no-renames", "--ignore-submodules=all"];
  return new Promise((resolve) =>
    execFile("git", args, settingsFor({ PATH, HOME, XDG_CONFIG_HOME }, STATUS_PATIENCE_MS), (error, output) =>
      resolve(error ? undefined : output.split("\n").length - 1),
    ),
  );
}
