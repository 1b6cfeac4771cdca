/** The git folders and settings that git needs inside the sandbox, with the credentials taken out. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { namesASecret } from "../../../config/secrets.ts";
import { attempt } from "../../../core/errors.ts";
import { HELPER_OPTIONS } from "../../../core/helper-options.ts";
import type { Environment } from "../../../core/tool.ts";
import { askGit } from "../../../process/git.ts";
import { namesIn } from "../../../store/files.ts";
import { gitFile, gitFolders } from "../../../store/git-folder.ts";
import { existing } from "../../../store/path-lists.ts";
import { absolutePath } from "../../../store/paths.ts";
import { LOGIN_IN_URL } from "./environment.ts";

const SECRET_SETTING = /(extraheader|pass(word)?|token|secret|api-?key)\s*=/i;
/** These sections hold credentials, or name other files that may. */
const LEFT_OUT = /^(credential|http|url|include|includeif|sendemail)\./;
const GIT_TIMEOUT_MS = 5000;

const holdsCredential = (text: string): boolean => LOGIN_IN_URL.test(text) || SECRET_SETTING.test(text);

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

interface Setting {
  section: string;
  part?: string;
  key: string;
  value: string;
}

const written = ({ section, part, key, value }: Setting): string =>
  `[${section}${part === undefined ? "" : ` ${quoted(part)}`}]\n${key} = ${quoted(value)}\n`;

/** The settings that `git config` lists for these options, without those that hold credentials. */
function harmlessSettings(options: string[], env: Environment = {}): Setting[] {
  const lines = askGit(["config", ...options, "--list", "-z"], { ...HELPER_OPTIONS.env, ...env }, GIT_TIMEOUT_MS);
  return lines.flatMap((line) => {
    const [, section, part, key = "", value = "true"] =
      /^([^.]+)\.(?:([^\n]*)\.)?([^.\n]+)(?:\n(.*))?$/s.exec(line) ?? [];
    if (!section || LEFT_OUT.test(line) || namesASecret(key)) return [];
    const setting = { section, part, key, value };
    return holdsCredential(written(setting)) ? [] : setting;
  });
}

/** The text of the person's own git config without credentials, and the files that it makes git read. */
export function personalGitConfig(env: Environment, home: string): { text: string; files: string[] } {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = env;
  const settings = harmlessSettings(["--global", "--includes"], { HOME: home, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL });
  const files = ["ignore", "attributes"].map((name) => join(XDG_CONFIG_HOME || join(home, ".config"), "git", name));
  const lines = settings.map((setting) => {
    const isFile = setting.section === "core" && /^(excludes|attributes)file$/.test(setting.key);
    const [file] = isFile ? existing([absolutePath(setting.value, home, home)]) : [];
    if (file) files.push(file);
    return written({ ...setting, value: file ?? setting.value });
  });
  return { text: lines.join(""), files: existing(files) };
}

/** The text of a repository's config without credentials. */
export const withoutCredentials = (file: string): string => harmlessSettings(["--file", file]).map(written).join("");

/** The git folders of a project, which for a worktree or a submodule are elsewhere. */
export function gitFoldersOf(root: string): string[] {
  const folders = Object.values(gitFolders(root)).filter((folder) => existsSync(join(folder, "HEAD")));
  return existing([join(root, ".git"), ...folders]);
}

/** The config files that hold credentials, in a git folder and in those of its submodules and worktrees. */
export function configsWithCredentials(folder: string): string[] {
  const below = (parent: string): string[] =>
    (attempt(() => namesIn(parent)) ?? []).flatMap((name) => {
      const path = join(parent, name);
      return existsSync(join(path, "HEAD")) ? configsWithCredentials(path) : below(path);
    });
  const present = (...names: string[]): string[] => names.map((name) => join(folder, name)).filter(existsSync);
  return [
    ...present("config", "config.worktree").filter((file) => holdsCredential(gitFile(file))),
    ...present("modules", "worktrees").flatMap(below),
  ];
}
