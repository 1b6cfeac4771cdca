/** Asks git how many paths have uncommitted changes. */
import { execFile } from "node:child_process";
import { join } from "node:path";
import type { Environment } from "../core/tool.ts";
import { gitFile, gitFolders } from "../store/git-folder.ts";

/** The count saves the model one round at best, so a large repository is not waited for. */
const PATIENCE_MS = 300;
const OPTIONS = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
const STATUS = ["status", "--porcelain", "--no-renames", "--ignore-submodules=all"];

/** Undefined where git is missing, slow or not safe to run. */
export function countUncommitted(root: string, env: Environment): Promise<number | undefined> {
  const { own, common } = gitFolders(root);
  // A repository's own config can name filters, which are programs that git status would run.
  const config = gitFile(join(common, "config")) + gitFile(join(own, "config.worktree"));
  if (!config || /\[\s*(filter|include)/i.test(config)) return Promise.resolve(undefined);
  const { PATH, HOME, XDG_CONFIG_HOME } = env;
  const settings = { cwd: "/", env: { PATH, HOME, XDG_CONFIG_HOME, GIT_NO_LAZY_FETCH: "1" }, timeout: PATIENCE_MS };
  return new Promise((resolve) =>
    execFile("git", [...OPTIONS, "-C", root, ...STATUS], settings, (error, output) =>
      resolve(error ? undefined : output.split("\n").length - 1),
    ),
  );
}
