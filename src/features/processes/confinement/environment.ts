/** The variables of a confined command: no secrets, and caches that it can write. */
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { namesASecret } from "../../../config/secrets.ts";
import { attempt } from "../../../core/errors.ts";
import type { Environment } from "../../../core/tool.ts";
import { makeOutputFolder } from "../../../store/output-folder.ts";
import { realPath } from "../../../store/real-path.ts";
import { cargoDownloads, goDownloads } from "./toolchains.ts";

const CACHES = {
  XDG_CACHE_HOME: "cache",
  npm_config_cache: "cache/npm",
  YARN_CACHE_FOLDER: "cache/yarn",
  PIP_CACHE_DIR: "cache/pip",
  UV_CACHE_DIR: "cache/uv",
  GOCACHE: "cache/go-build",
  GOPATH: "cache/go",
  GOMODCACHE: "cache/go/pkg/mod",
  CARGO_HOME: "cache/cargo",
  GIT_CONFIG_GLOBAL: "cache/gitconfig",
};
/** A cargo home whose downloads are links to the person's own, which are read-only. */
const OFFLINE_CARGO = "cache/cargo-offline";
/** A login in a web address, or a password in any other. `ssh://git@host` is neither. */
export const LOGIN_IN_URL = /https?:\/\/[^\s/]+@|:\/\/[^\s/]*:[^\s/]*@/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY/;
/** These make sense only together, and often carry a header with a token. */
const GIT_SETTINGS = /^GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+|PARAMETERS)$/;

const isSecret = (name: string, value: string): boolean =>
  namesASecret(name) || name.endsWith("_PWD") || LOGIN_IN_URL.test(value) || PRIVATE_KEY.test(value);

/** Makes the temporary folder. The agent never writes there again, because a command could leave a link that leads out. */
export function makeTemporary(temporary: string, gitConfig: string, env: Environment, home: string): void {
  makeOutputFolder(temporary);
  mkdirSync(join(temporary, OFFLINE_CARGO), { recursive: true });
  for (const folder of cargoDownloads(env, home))
    symlinkSync(realPath(folder), join(temporary, OFFLINE_CARGO, basename(folder)));
  writeFileSync(join(temporary, CACHES.GIT_CONFIG_GLOBAL), gitConfig);
}

/** The environment inside. `settings.env` names the variables to keep although they look like secrets. */
export function confinedEnvironment(
  env: Environment,
  { temporary, home }: { temporary: string; home: string },
  settings: { env: string[]; network: boolean },
): Environment {
  const isKept = ([name, value = ""]: [string, string | undefined]): boolean =>
    settings.env.includes(name) || !(isSecret(name, value) || GIT_SETTINGS.test(name));
  const caches = Object.fromEntries(Object.entries(CACHES).map(([name, path]) => [name, join(temporary, path)]));
  const offline = {
    CARGO_HOME: join(temporary, OFFLINE_CARGO),
    GOMODCACHE: goDownloads(env, home)[0] ?? caches.GOMODCACHE,
  };
  // Only real paths are shown inside, so a link on the way to one would lead nowhere.
  const real = (path: string): string => (isAbsolute(path) && attempt(() => realPath(path))) || path;
  return {
    ...Object.fromEntries(Object.entries(env).filter(isKept)),
    ...caches,
    ...(settings.network ? {} : offline),
    NPM_CONFIG_CACHE: undefined,
    // Go makes its downloads read-only, and the folder could then not be removed.
    GOFLAGS: `${env.GOFLAGS ?? ""} -modcacherw`.trim(),
    PATH: env.PATH?.split(delimiter).map(real).join(delimiter),
    // A working folder below the project's root is a mount of its own, where git would stop looking for .git.
    GIT_DISCOVERY_ACROSS_FILESYSTEM: "1",
    HOME: home,
    TMPDIR: temporary,
    TMP: temporary,
    TEMP: temporary,
  };
}
