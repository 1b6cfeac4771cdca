/** What a repository's own settings and index say about which files count. */
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { attempt } from "../core/errors.ts";
import type { Environment } from "../core/tool.ts";
import { gitFolders } from "../store/git-folder.ts";
import { readText } from "../store/read.ts";

export interface GitView {
  /** The text of the global ignore file and of info/exclude, weakest first. */
  excludes: string[];
  ignoresCase: boolean;
  /** True for a tracked file and for the folders above one. */
  isTracked(path: string): boolean;
}

const GIT_TIMEOUT_MS = 1000;

/** The text of an ordinary file, or nothing if it cannot be read. */
export const textOrNothing = (path: string): string => attempt(() => statSync(path).isFile() && readText(path)) || "";

/** The view from a repository's top folder. Without git installed, the default ignore files still count. */
export function gitView(top: string, env: Environment): GitView {
  const settings = new Map(
    askGit(top, env, ["config", "-z", "--path", "--get-regexp", "^core\\.(excludesfile|ignorecase)$"]).map((entry) => {
      const [name, value = ""] = entry.split("\n");
      return [name, value];
    }),
  );
  const configHome = env.XDG_CONFIG_HOME || join(env.HOME ?? "/", ".config");
  const globalFile = resolve(top, settings.get("core.excludesfile") ?? join(configHome, "git/ignore"));
  let tracked: Set<string> | undefined;
  return {
    excludes: [globalFile, join(gitFolders(top).common, "info/exclude")].map(textOrNothing),
    ignoresCase: /^(true|yes|on|1)$/i.test(settings.get("core.ignorecase") ?? ""),
    isTracked(path) {
      tracked ??= withFolders(askGit(top, env, ["ls-files", "-z"]));
      return tracked.has(path.slice(top.length).replace(/^\//, ""));
    },
  };
}

function withFolders(files: string[]): Set<string> {
  const paths = new Set<string>(["."]);
  for (const file of files) for (let path = file; !paths.has(path); path = dirname(path)) paths.add(path);
  return paths;
}

/** A search needs no approval, so git must not start a monitor or a fetch that the repository's config names. */
function askGit(top: string, env: Environment, args: string[]): string[] {
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, ...rest } = env;
  const { stdout, status } = spawnSync("git", ["-C", top, "-c", "core.fsmonitor=", ...args], {
    cwd: "/",
    env: { ...rest, GIT_ALLOW_PROTOCOL: "none" },
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
    timeout: GIT_TIMEOUT_MS,
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return status === 0 ? stdout.split("\0").slice(0, -1) : [];
}
