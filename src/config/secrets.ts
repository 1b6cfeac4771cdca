/** Which values must never reach a child process, the log, the model or the screen. */
import { existsSync } from "node:fs";
import { attempt } from "../core/errors.ts";
import { rememberSecrets } from "../core/secrets.ts";
import type { Environment } from "../core/tool.ts";
import { KEY_VARIABLES } from "./built-in-providers.ts";
import type { Config } from "./schema.ts";

/** What people give a server that wants no key. Masking it would mangle ordinary text. */
const PLACEHOLDER = /^(.{0,7}|[a-z]{8,11}|lm.studio|llama.cpp|not.(needed|required|used)|(sk-)?no.key.*|-----.*)$/i;

const SECRET_WORD =
  / ((api|access|secret)?key|\w*(token|secret|password)|pass(wd|phrase)?|pat|auth(orization|entication)?|cookie|credentials?|sig(nature)?|webhook) /;
/** Names such as TOKEN_FILE and CACHE_KEY, whose values are no secrets. */
const HARMLESS_NAME =
  / (id|file|path|dir|sock|name|user(name)?|type|mode|method|header|limit|host|domain|scopes?|(?<!webhook )ur[il]) $| (public|cache|idempotency|project|partition|routing|sort) key /;
/** A run of characters that is too long and too mixed to be a word. */
const TOKEN_LIKE = /^(?=.*(\d|[a-z][A-Z])).{16,}$/;
const COMMAND_SETTINGS = ["command", "args", "precheck", "api_key_command"];

/** The keys that key commands have printed in this process. */
const fetched = new Set<string>();
/** The results of `findSecrets` that are still in use. A key that is printed later is added to each. */
const openLists = new Set<WeakRef<string[]>>();

/** True for a header, variable, option or query key whose name says that it holds a credential. */
export function namesASecret(name: string): boolean {
  const words = ` ${name.replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z]+/g, " ").trim()} `.toLowerCase();
  return SECRET_WORD.test(words) && !HARMLESS_NAME.test(words);
}

/** The path of a setting without the `projects.FOLDER` in front of it. */
const asGeneral = (path: readonly string[]): readonly string[] => (path[0] === "projects" ? path.slice(2) : path);

/** True for a setting whose whole value is a credential. */
export function isSecretSetting(written: readonly string[]): boolean {
  const path = asGeneral(written);
  const isNamedFreely = /^(headers|env|body)$/.test(path[2] ?? "");
  return (
    /^(providers\..*\.api_key|delivery\.webhook)$/.test(path.join(".")) ||
    (isNamedFreely && namesASecret(`${path.at(-1)}`))
  );
}

/** Every secret that the config names, in use or not, in each spelling that it may appear in. Longest first. */
export function findSecrets(config: Config, env: Environment): string[] {
  const settings = textsIn(config);
  const commands = settings.filter(({ path }) => COMMAND_SETTINGS.includes(`${path.at(-1)}`)).map(({ text }) => text);
  const isNamed = (name: string): boolean =>
    commands.some((command) => mentions(command, name)) ||
    settings.some(({ text }) => text.includes(env[name] || "\0"));
  const variables = [...KEY_VARIABLES, ...Object.keys(env).filter((name) => namesASecret(name) && isNamed(name))];
  const found = [
    ...fetched,
    ...variables.flatMap((name) => partsOf(env[name] ?? "")),
    ...settings.flatMap(({ path, text }) => [...(isSecretSetting(path) ? partsOf(text) : []), ...inAddresses(text)]),
    ...settings.filter(({ path }) => asGeneral(path)[2] === "env").flatMap(({ text }) => inOptions(text)),
    ...commands.flatMap(inOptions),
  ];
  const secrets = maskable(found);
  if (Object.values(config.providers).some((provider) => "api_key_command" in provider)) {
    for (const list of openLists) if (!list.deref()) openLists.delete(list);
    openLists.add(new WeakRef(secrets));
  }
  return secrets;
}

/** Adds a key to what `findSecrets` gives, and to the lists that it gave before, which a running turn holds. */
export function addSecret(key: string): void {
  for (const part of partsOf(key)) fetched.add(part);
  const added = maskable(partsOf(key));
  for (const list of [...openLists].map((open) => open.deref() ?? [])) {
    list.push(...added.filter((secret) => !list.includes(secret)));
    list.sort(longestFirst);
  }
}

const longestFirst = (a: string, b: string): number => b.length - a.length;

function maskable(found: string[]): string[] {
  const real = found.filter((secret) => !PLACEHOLDER.test(secret) && !(secret.startsWith("/") && existsSync(secret)));
  return rememberSecrets([...new Set(real.flatMap(spellings))].sort(longestFirst));
}

/** Each text in a config, with a list of words as one line. A value that needs an unset variable is passed over. */
function textsIn(value: unknown, path: string[] = []): { path: string[]; text: string }[] {
  if (typeof value === "string") return [{ path, text: value }];
  if (typeof value !== "object" || !value) return [];
  const inner = Object.keys(value).flatMap((key) =>
    textsIn(
      attempt(() => Reflect.get(value, key)),
      [...path, key],
    ),
  );
  return Array.isArray(value) ? [{ path, text: inner.map(({ text }) => text).join(" ") }] : inner;
}

/** True if a variable's name is one of the words of a text. */
export const mentions = (command: string, variable: string): boolean => command.split(/\W+/).includes(variable);

/** The parts of a credential that may turn up alone: each line without a word such as "Bearer", and each token in it. */
function partsOf(credential: string): string[] {
  return credential.split("\n").flatMap((written) => {
    const line = written.trim().replace(/^(Bearer|Basic|Token|Bot|Api-?Key) +/i, "");
    const afterHost = /^\w+:\/\/[^/?]*\/?(.*)/.exec(line)?.[1];
    if (afterHost === "") return [];
    const tokens = afterHost?.split(/[/?&=]/) ?? line.split(/[\s;,:="]/);
    return [line, ...tokens.filter((token) => TOKEN_LIKE.test(token))];
  });
}

/** The passwords and the query keys of the addresses in a text. */
function inAddresses(text: string): string[] {
  const logins = [...text.matchAll(/:\/\/(?:([^\s/:@]*):)?([^\s/]+)@/g)].flatMap(([, user, last = ""]) =>
    user !== undefined || TOKEN_LIKE.test(last) ? last : [],
  );
  const keys = [...text.matchAll(/[?&]([\w.-]+)=([^\s&#"']+)/g)].flatMap(([, name = "", value = ""]) =>
    namesASecret(name) ? value : [],
  );
  return [...logins, ...keys].flatMap((secret) => [secret, attempt(() => decodeURIComponent(secret)) ?? secret]);
}

/** What a line gives as `--token VALUE`, `TOKEN=VALUE` or `Authorization: Bearer VALUE`. */
function inOptions(line: string): string[] {
  const given = /(?<![\w-])(?=(--[\w-]+ |[\w-]+"?[=:]) *["']?(?:(?:Bearer|Basic|Token) )?([^\s"'&$-][^\s"'&]*))/gi;
  return [...line.matchAll(given)].flatMap(([, name = "", value = ""]) => (namesASecret(name) ? partsOf(value) : []));
}

function spellings(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(secret.toWellFormed())];
}
