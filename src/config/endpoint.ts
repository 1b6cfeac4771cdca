/** Turns a model's name into all that is needed to reach it. A key is only ever paired with its own provider. */

import { AgentError, attempt } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import { holdsCredentials, redact } from "../core/secrets.ts";
import { suggest } from "../core/spelling.ts";
import type { Environment } from "../core/tool.ts";
import { BUILT_IN_PROVIDERS, type BuiltInProvider, KEY_VARIABLES } from "./built-in-providers.ts";
import { whyWithheld } from "./child-environment.ts";
import type { LoadedConfig } from "./load.ts";
import { QUIRKS, type Quirks } from "./quirks.ts";
import type { Config, Price, ProtocolName } from "./schema.ts";
import { findSecrets } from "./secrets.ts";

export const DEMO = "demo";
export const NOT_IN_A_KEY = /[^\x20-\x7e]/;

export interface KeyCommand {
  command: string | string[];
  env: Environment;
}

export interface Endpoint {
  provider: string;
  /** "" where the server must be asked which model it has. */
  model: string;
  /** Which built-in provider the server is, whatever it is called here. Use it only to look things up in tables. */
  builtIn?: string;
  quirks: Quirks;
  protocol: ProtocolName;
  baseUrl: string;
  apiKey?: string;
  /** The command that prints the key, in place of `apiKey`. It runs only when a request needs it. */
  keyCommand?: KeyCommand;
  /** Where the key is set, for error messages. */
  keySource: string;
  /** The explanation, if the key is missing because the agent that started this process withheld it. */
  whyNoKey?: string;
  /** What must be masked in the server's words before they are cut or shown. */
  secrets: readonly string[];
  headers: Record<string, string>;
  body: JsonObject;
  contextTokens?: number;
  maxOutputTokens?: number;
  prices: Record<string, Price>;
  caching: boolean;
  timeoutMs: number;
}

/** "provider/model", as the log and the screen show it. */
export const modelId = ({ provider, model }: Endpoint): string => (provider === DEMO ? DEMO : `${provider}/${model}`);

const HOW_TO_GET_A_MODEL = `No model is set up. Set a key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, and run this again,
or use a local server: agent ask --model ollama "hello" (or llamacpp, lmstudio, or AGENT_BASE_URL=http://HOST/v1),
or try it with no model at all: agent ask --model demo "hello"`;

/** Nothing names a model, and no key is set. The chat answers this with its set-up. */
export class NoModel extends AgentError {
  constructor() {
    super("usage", HOW_TO_GET_A_MODEL);
  }
}

/** The model's provider needs a key, and none is set. */
export class NoKey extends AgentError {}

/** The endpoint for a model's name, or for the configured model. Throws a usage error if it cannot be used. */
export function findEndpoint(
  loaded: Pick<LoadedConfig, "config" | "standingModel">,
  env: Environment,
  name = loaded.config.model,
): Endpoint {
  const { config, standingModel } = loaded;
  const [written = "", ...rest] = (name ?? "").trim().split("/");
  const named = providerCalled(written, config);
  if (named) return endpointOf(named, rest.join("/"), config, env);
  const current = providerCalled(standingModel?.split("/")[0] ?? "", config) ?? defaultProvider(config, env);
  if (rest.length) {
    const hint = current ? ` For a model with a slash in its name, write ${current}/${name}.` : "";
    throw new AgentError("usage", `"${written}" is not a provider. ${suggest(written, providerNames(config))}${hint}`);
  }
  if (!current || (current === DEMO && written)) {
    const withheld = whyWithheld(env, ...KEY_VARIABLES);
    throw withheld ? new AgentError("usage", withheld) : new NoModel();
  }
  return endpointOf(current, written, config, env);
}

const providerNames = (config: Config): string[] => [
  ...Object.keys(config.providers),
  ...Object.keys(BUILT_IN_PROVIDERS),
  DEMO,
];
const plain = (name: string): string => name.toLowerCase().replace(/[ ._-]/g, "");

/** The provider that a name means, however it is spelt. */
export function providerCalled(written: string, config: Config): string | undefined {
  const names = providerNames(config);
  return names.includes(written) ? written : names.find((name) => plain(name) === plain(written));
}

/** The provider to use when the model's name does not include one. */
function defaultProvider(config: Config, env: Environment): string | undefined {
  if (env.AGENT_BASE_URL) return "custom";
  const withKey = Object.entries(BUILT_IN_PROVIDERS).find(
    ([, { keyVariable = "", tokenVariable = "", model }]) => model && (env[keyVariable] || env[tokenVariable]),
  );
  const configured = Object.entries(config.providers);
  const chosen =
    withKey ??
    configured.find(([name]) => !BUILT_IN_PROVIDERS[name]) ??
    configured.find(([, own]) => own.api_key_command || own.api_key);
  return chosen?.[0];
}

function endpointOf(provider: string, model: string, config: Config, env: Environment): Endpoint {
  const builtIn = Object.hasOwn(BUILT_IN_PROVIDERS, plain(provider)) ? BUILT_IN_PROVIDERS[plain(provider)] : undefined;
  const own = config.providers[provider];
  const secrets = findSecrets(config, env);
  const baseUrl = provider === DEMO ? "" : checkUrl(provider, own?.base_url?.trim() ?? builtIn?.baseUrl, secrets);
  const { isBearerToken, ...key } = keyOf(provider, own, builtIn, env);
  // At any other address than its own, a provider may be a gateway that needs no key.
  if (!key.apiKey && !key.keyCommand && builtIn?.keyVariable && baseUrl === builtIn.baseUrl) {
    throw new NoKey(
      "usage",
      key.whyNoKey ?? `There is no key for ${provider}. Set ${key.keySource}, or choose another --model.`,
    );
  }
  const [knownName, known] = builtIn ? [plain(provider), builtIn] : (builtInAt(baseUrl) ?? []);
  return {
    provider,
    model: model || builtIn?.model || (provider === DEMO ? DEMO : ""),
    builtIn: knownName,
    quirks: { ...QUIRKS[knownName ?? ""], ...(isBearerToken && { keyHeader: "authorization" }) },
    protocol: own?.protocol ?? known?.protocol ?? "chat",
    baseUrl,
    ...key,
    secrets,
    headers: { ...own?.headers },
    body: structuredClone(own?.body ?? {}),
    contextTokens: own?.context_tokens,
    maxOutputTokens: own?.max_output_tokens,
    prices: own?.prices ?? {},
    caching: config.prompt_caching,
    timeoutMs: config.limits.request_timeout_seconds * 1000,
  };
}

/** The built-in provider that has this address. Of the local servers, only Ollama can be told by its port. */
const builtInAt = (baseUrl: string): [string, BuiltInProvider] | undefined =>
  Object.entries(BUILT_IN_PROVIDERS).find(([name, known]) =>
    name === "ollama" ? baseUrl.endsWith(":11434/v1") : known.keyVariable && known.baseUrl === baseUrl,
  );

/** A provider's key: from its key command or its `api_key`, or else from its usual variable. */
function keyOf(
  provider: string,
  own: Config["providers"][string] | undefined,
  builtIn: BuiltInProvider | undefined,
  env: Environment,
): Pick<Endpoint, "apiKey" | "keyCommand" | "keySource" | "whyNoKey"> & { isBearerToken?: boolean } {
  const setting = `providers.${provider}.api_key`;
  if (own?.api_key_command)
    return { keyCommand: { command: own.api_key_command, env }, keySource: `${setting}_command` };
  const isBearerToken = !own?.api_key && Boolean(env[builtIn?.tokenVariable ?? ""]?.trim());
  const isCustom = provider === "custom";
  const variable = isCustom ? "AGENT_API_KEY" : builtIn?.[isBearerToken ? "tokenVariable" : "keyVariable"];
  // AGENT_API_KEY reaches the config as the custom provider's api_key.
  const keySource = variable && (!own?.api_key || isCustom) ? variable : setting;
  const apiKey = (own?.api_key || env[variable ?? ""])?.trim();
  if (!apiKey) return { keySource, whyNoKey: variable && whyWithheld(env, variable) };
  if (!NOT_IN_A_KEY.test(apiKey)) return { apiKey, keySource, isBearerToken };
  throw new AgentError(
    "usage",
    `${keySource} holds a line break or another character that no key has. Copy the key again.`,
  );
}

function checkUrl(provider: string, url: string | undefined, secrets: string[]): string {
  if (!url)
    throw new AgentError(
      "usage",
      `The provider ${provider} has no address. Set providers.${provider}.base_url in config.yaml.`,
    );
  if (holdsCredentials(url)) {
    throw new AgentError(
      "usage",
      `The address of ${provider} holds a password. Give it as api_key, or as an Authorization entry in headers.`,
    );
  }
  if (/^https?:$/.test(attempt(() => new URL(url).protocol) ?? "")) return url.replace(/\/+$/, "");
  throw new AgentError(
    "usage",
    `The address of ${provider}, "${redact(url, secrets)}", is not a URL. Write it like http://127.0.0.1:8000/v1.`,
  );
}
