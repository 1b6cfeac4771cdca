/** Which values must never reach a child process, the log or the screen. */
import { attempt } from "../core/errors.ts";
import type { Environment } from "../core/tool.ts";
import { BUILT_IN_PROVIDERS } from "./built-in-providers.ts";
import type { Config } from "./schema.ts";

/** What people give a server that wants no key. Masking it would mangle ordinary text. */
const PLACEHOLDER = /^(.{0,7}|[a-z]{8,11}|lm.studio|llama.cpp|not.(needed|required|used)|(sk-)?no.key.*)$/i;
const KEY_VARIABLES = [
  "AGENT_API_KEY",
  ...Object.values(BUILT_IN_PROVIDERS).flatMap(({ keyVariable }) => keyVariable ?? []),
];

/** True for a header or variable whose name says that it holds a credential. */
export const namesASecret = (name: string): boolean => /key|auth|token|secret|password|cookie/i.test(name);

/** The keys of all providers, in use or not, longest first. */
export function findSecrets(config: Config, env: Environment): string[] {
  const configured = Object.values(config.providers).flatMap((provider) => [
    attempt(() => provider.api_key),
    ...Object.keys(provider.headers)
      .filter(namesASecret)
      .map((name) => attempt(() => provider.headers[name]?.replace(/^(Bearer|Basic) /i, ""))),
  ]);
  const all = [...KEY_VARIABLES.map((variable) => env[variable]), ...configured].map((secret) => secret?.trim() ?? "");
  return [...new Set(all)].filter((secret) => !PLACEHOLDER.test(secret)).sort((a, b) => b.length - a.length);
}

/** The environment without any variable that holds a provider's key. */
export function withoutSecrets(env: Environment, secrets: readonly string[]): Environment {
  const isSafe = ([name, value]: [string, string | undefined]): boolean =>
    !KEY_VARIABLES.includes(name) && !secrets.some((secret) => value?.includes(secret));
  return Object.fromEntries(Object.entries(env).filter(isSafe));
}
