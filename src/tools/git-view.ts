/** What a repository's own settings and index say about which files count. */
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../core/tool.ts";
import { askGit } from "../process/git.ts";
import { gitFolders, textOrNothing } from "../store/git-folder.ts";

export interface GitView {
  /** The text of the global ignore file and of info/exclude, weakest first. */
  excludes: string[];
  ignoresCase: boolean;
  /** True for a tracked file and for the folders above one. */
  isTracked(path: string): boolean;
}

const GIT_TIMEOUT_MS = 1000;

/** The view from a repository's top folder. Without git installed, the default ignore files still count. */
export function gitView(top: string, env: Environment): GitView {
  const settings = new Map(
    askAbout(top, env, ["config", "-z", "--path", "--get-regexp", "^core\\.(excludesfile|ignorecase)$"]).map(
      (entry) => {
        const [name, value = ""] = entry.split("\n");
        return [name, value];
      },
    ),
  );
  const configHome = env.XDG_CONFIG_HOME || join(env.HOME ?? "/", ".config");
  const globalFile = resolve(top, settings.get("core.excludesfile") ?? join(configHome, "git/ignore"));
  let tracked: Set<string> | undefined;
  return {
    excludes: [globalFile, join(gitFolders(top).common, "info/exclude")].map(textOrNothing),
    ignoresCase: /^(true|yes|on|1)$/i.test(settings.get("core.ignorecase") ?? ""),
    isTracked(path) {
      tracked ??= withFolders(askAbout(top, env, ["ls-files", "-z"]));
      return tracked.has(path.slice(top.length).replace(/^\//, ""));
    },
  };
}

function withFolders(files: string[]): Set<string> {
  const paths = new Set<string>(["."]);
  for (const file of files) for (let path = file; !paths.has(path); path = dirname(path)) paths.add(path);
  return paths;
}

function askAbout(top: string, env: Environment, args: string[]): string[] {
  // These are set in a git hook, and would lead git to another repository.
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, ...rest } = env;
  return askGit(["-C", top, ...args], rest, GIT_TIMEOUT_MS);
}
