/** What the programs on PATH need to see, without the credentials and the projects that lie beside them. */
import { existsSync, readdirSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { attempt } from "../../../core/errors.ts";
import type { Environment } from "../../../core/tool.ts";
import { isSecretFolder, looksSecret } from "../../../policy/places.ts";
import { findProgram, pathFolders } from "../../../process/search-path.ts";
import { namesIn } from "../../../store/files.ts";
import { existing } from "../../../store/path-lists.ts";
import { projectOf } from "../../../store/project.ts";
import { isInside } from "../../../store/real-path.ts";

/** The folders of version managers. Several are git repositories, and must not be taken for projects. */
const MANAGER =
  /^.*?\/(\.(nvm|fnm|volta|bun|deno|pyenv|rbenv|nodenv|goenv|rvm|asdf|sdkman|ghcup|opam|linuxbrew)|\.config\/nvm|\.local\/share\/(mise|fnm|pnpm)|homebrew)(?=\/|$)/;
/** A bin folder with one of these belongs to an installation, which needs the folders beside it. */
const RUNTIMES = ["node", "python3", "ruby", "perl", "go", "java", "rustc", "gcc", "clang"];
/** Where the programs that ~/.local/bin links to are installed. */
const BEHIND_LOCAL_BIN = ["lib", "pipx/venvs", "share/pipx/venvs", "share/uv/tools", "share/uv/python"];
const CARGO_DOWNLOADS = ["registry", "git"];

const cargoHome = (env: Environment, home: string): string => env.CARGO_HOME || join(home, ".cargo");

/** The crates that cargo has downloaded, which a build with no network needs. */
export const cargoDownloads = (env: Environment, home: string): string[] =>
  CARGO_DOWNLOADS.map((name) => join(cargoHome(env, home), name)).filter(existsSync);

/** The same for Go's modules. */
export const goDownloads = (env: Environment, home: string): string[] =>
  existing([env.GOMODCACHE || join(env.GOPATH?.split(delimiter)[0] || join(home, "go"), "pkg/mod")]);

/** The folders that the programs in one folder on PATH need. */
function neededBy(entry: string, home: string): string[] {
  const prefix = dirname(entry);
  const has = (name: string): boolean => existsSync(join(entry, name));
  const manager = MANAGER.exec(entry)?.[0];
  if (manager) return [manager];
  if (projectOf(entry, home)) return [];
  if (prefix === join(home, ".local"))
    return basename(entry) === "bin" ? [entry, ...BEHIND_LOCAL_BIN.map((name) => join(prefix, name))] : [];
  if (has("rustup")) return [entry];
  if (/^(s?bin|shims)$/.test(basename(entry))) return [RUNTIMES.some(has) && !isInside(home, prefix) ? prefix : entry];
  // Any other folder with folders in it may be where projects are kept.
  return attempt(() => readdirSync(entry, { withFileTypes: true }).some((each) => each.isDirectory())) ? [] : [entry];
}

/** The folders to show, and the credentials in them. */
export function findToolchains(env: Environment, home: string): { read: string[]; hidden: string[] } {
  const entries = existing(pathFolders(env));
  const has = (program: string): boolean => findProgram(program, entries) !== undefined;
  const read = existing([
    ...entries.flatMap((entry) => (/^\/(usr|s?bin)(\/|$)/.test(entry) ? [] : neededBy(entry, home))),
    ...(has("cargo") ? [env.RUSTUP_HOME || join(home, ".rustup"), ...cargoDownloads(env, home)] : []),
    ...(has("go") ? goDownloads(env, home) : []),
  ]).filter((folder) => !isInside(home, folder) && !isSecretFolder(folder));
  const secrets = read.flatMap((folder) => namesIn(folder).map((name) => join(folder, name))).filter(looksSecret);
  const settings = [...read, ...entries.map(dirname)].flatMap((at) => [join(at, "etc/npmrc"), join(at, ".condarc")]);
  return { read, hidden: existing([...secrets, ...settings]) };
}
