import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { AgentError, attempt } from "../core/errors.ts";
import type { Environment } from "../core/tool.ts";
import { namesIn } from "./files.ts";
import { realPathByLooks } from "./look-alike.ts";
import { realPath, startingAt } from "./real-path.ts";

export interface Paths {
  home: string;
  configFile: string;
  state: string;
}

/** The config file and the state folder that this environment names. */
export function findPaths(env: Environment, configFile?: string): Paths {
  const home = env.HOME || homedir();
  const xdg = (variable: string, fallback: string): string => {
    const base = env[variable];
    if (env.AGENT_HOME) return absolutePath(env.AGENT_HOME, ".", home);
    return join(base && isAbsolute(base) ? base : join(home, fallback), "agent");
  };
  return {
    home,
    configFile: configFile ? resolve(configFile) : join(xdg("XDG_CONFIG_HOME", ".config"), "config.yaml"),
    state: xdg("XDG_STATE_HOME", ".local/state"),
  };
}

const expandHome = (path: string, home: string): string => path.replace(/^~(?=$|\/)/, () => home);

/** A path as people write it, made absolute: `~` is the home folder, and the rest starts at `base`. */
export const absolutePath = (path: string, base: string, home = homedir()): string =>
  resolve(base, expandHome(path, home));

/** The real path that a tool's argument names. The rules and the tools both use it, so they cannot disagree. */
export const toolPath = (path: string, folder: string): string =>
  realPathByLooks(startingAt(folder, expandHome(path, homedir())));

/** The path as a tool's argument spells it, if that only looks like the path that it leads to. */
export function lookAlikeSpelling(path: string, folder: string): string | undefined {
  const spelt = realPath(startingAt(folder, expandHome(path, homedir())));
  return spelt === toolPath(path, folder) ? undefined : spelt;
}

/** Returns a name that is safe as one part of a path, or says what is wrong with it. */
export function checkName(name: string, what: string): string {
  // The first pattern is a part of the second, which takes a millisecond to compile.
  if (/^\w[\w.-]{0,63}$/.test(name) || /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@+-]{0,63}$/u.test(name)) return name;
  throw new AgentError(
    "usage",
    `${JSON.stringify(name.slice(0, 80))} cannot name ${what}. Use up to 64 letters, digits and _ - . @ +, and start with a letter, a digit or _.`,
  );
}

/** The files of one conversation: a session's or a sub-agent's. */
export interface SessionFiles {
  folder: string;
  log: string;
  skip: string;
  output: string;
  blobs: string;
}

/** The files of the conversation kept in a folder. */
export const filesIn = (folder: string): SessionFiles => ({
  folder,
  log: join(folder, "history.jsonl"),
  skip: join(folder, "history.skip"),
  output: join(folder, "output"),
  blobs: join(folder, "blobs"),
});

/** The files of a named session. */
export const sessionFiles = (paths: Paths, name: string): SessionFiles =>
  filesIn(join(paths.state, "sessions", checkName(name, "a session")));

/** The sessions that have a log or sub-agents. */
export function sessionNames(paths: Paths): string[] {
  const isInUse = (name: string): boolean => {
    const { log, folder } = sessionFiles(paths, name);
    return existsSync(log) || existsSync(join(folder, "agents"));
  };
  return namesIn(join(paths.state, "sessions")).filter((name) => attempt(() => isInUse(name)));
}

/** A path that stands in config.yaml, made absolute. */
export const configPath = (path: string, { configFile, home }: Paths): string =>
  absolutePath(path, dirname(configFile), home);

/** Holds a note for each command that is running, or whose agent was killed. */
export const runningIn = (files: SessionFiles): string => join(files.folder, "running");
