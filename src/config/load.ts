/** Builds the config from its layers: defaults < file < environment < code < the options of one turn. */

import { AgentError } from "../core/errors.ts";
import { asObject, isObject, type JsonObject, mapStrings, nestedAt } from "../core/json.ts";
import type { Environment } from "../core/tool.ts";
import { projectName, projectOf } from "../store/project.ts";
import { readText } from "../store/read.ts";
import { realPath } from "../store/real-path.ts";
import { normaliseVendorVariable } from "./built-in-providers.ts";
import { type Config, configSchema } from "./schema.ts";
import { whyWithheld } from "./secrets.ts";
import { validate } from "./validate.ts";

export interface ConfigSources {
  file: string;
  /** The file was named on purpose, so its absence is an error. */
  fileRequired?: boolean;
  env: Environment;
  /** The options of one turn: flags of the command, or arguments in the library. */
  flags?: JsonObject;
  code?: JsonObject;
  /** The working folder, which decides the project, and the home folder. Without them no project counts. */
  place?: { folder: string; home: string };
}

export interface LoadedConfig {
  config: Config;
  /** Where the value at a path comes from: "file:line", a variable, a flag, "code" or "default". */
  sourceOf(path: readonly string[]): string;
  /** The model that holds when no flag names one. */
  standingModel?: string;
  /** The root of the project that holds the working folder. */
  project?: string;
}

interface Layer {
  value: unknown;
  locate(path: readonly string[]): string;
}

const VARIABLES: Record<string, string> = {
  AGENT_MODEL: "model",
  AGENT_THINKING: "thinking",
  AGENT_SESSION: "session",
  AGENT_BASE_URL: "providers.custom.base_url",
  AGENT_API_KEY: "providers.custom.api_key",
  AGENT_PROTOCOL: "providers.custom.protocol",
  OPENAI_BASE_URL: "providers.openai.base_url",
  ANTHROPIC_BASE_URL: "providers.anthropic.base_url",
  OLLAMA_HOST: "providers.ollama.base_url",
};

/** Reads the config afresh. Any fault in it is a usage error; it never falls back to defaults. */
export async function loadConfig(sources: ConfigSources): Promise<LoadedConfig> {
  const file = await fileLayer(sources);
  const { value, unset } = expandVariables(file.value, sources.env);
  const standing: Layer[] = [{ ...file, value }, ...environmentLayers(sources.env)];
  const code: Layer = { value: sources.code ?? {}, locate: () => "code" };
  const flags: Layer = { value: sources.flags ?? {}, locate: (path) => `--${path.at(-1)?.replaceAll("_", "-")}` };
  const project = sources.place && projectOf(realPath(sources.place.folder), realPath(sources.place.home));
  const layers = [...standing, code, flags];

  const layerOf = (path: readonly string[]): Layer | undefined =>
    layers.findLast((layer) => valueAt(layer.value, path) !== undefined);
  const missing = unset.filter(({ path }) => layerOf(path) === layers[0]);
  const complaint = ({ path, variable }: Unset): string =>
    `${file.locate(path)}: ${path.join(".")} needs the environment variable ${variable}, which is not set. ${whyWithheld(sources.env, variable) ?? ""}`.trimEnd();

  const config = validate(configSchema, mergeAll(layers), (path, problem) => {
    const cause = missing.find((entry) => entry.path.join().toLowerCase() === path.join().toLowerCase());
    return cause
      ? complaint(cause)
      : `${(layerOf(path) ?? layerOf(path.slice(0, -1)) ?? file).locate(path)}: ${problem}`;
  });
  for (const entry of missing) failOnUse(config, entry.path, complaint(entry));
  if (project && valueAt(mergeAll(layers), ["session"]) == null) config.session = projectName(project);

  const standingModel = valueAt(mergeAll([...standing, code]), ["model"]);
  return {
    config,
    project,
    sourceOf: (path) => layerOf(path)?.locate(path) ?? "default",
    standingModel: standingModel ? String(standingModel) : undefined,
  };
}

async function fileLayer({ file, fileRequired }: ConfigSources): Promise<Layer> {
  const source = readText(file);
  if (source === undefined && fileRequired) {
    throw new AgentError(
      "usage",
      `${file} does not exist. Check the path, or create it: agent config init --config ${file}`,
    );
  }
  if (!source) return { value: {}, locate: () => file };
  const layer = (await import("./yaml.ts")).parseYaml(source, file);
  if (isObject(layer.value)) return layer;
  throw new AgentError("usage", `${file}:1: the config must be key: value lines, such as "model: demo".`);
}

function environmentLayers(env: Environment): Layer[] {
  return Object.entries(VARIABLES)
    .filter(([variable]) => env[variable])
    .map(([variable, path]) => ({
      value: nestedAt(path.split("."), normaliseVendorVariable(variable, env[variable] ?? "")),
      locate: () => variable,
    }));
}

interface Unset {
  path: string[];
  variable: string;
}

function expandVariables(written: unknown, env: Environment): { value: unknown; unset: Unset[] } {
  const unset: Unset[] = [];
  const value = mapStrings(written, (text, path) =>
    text.replace(/\$\$\{|\$\{(\w+)\}/g, (match, variable?: string) => {
      if (variable === undefined) return "${";
      if (env[variable] === undefined) unset.push({ path, variable });
      return env[variable] ?? match;
    }),
  );
  return { value, unset };
}

/** A variable is needed only once its value is used, so the error waits in a getter. */
function failOnUse(config: Config, path: string[], message: string): void {
  let holder: unknown = config;
  for (const [index, step] of path.entries()) {
    const key = keyIn(holder, step);
    const inner = Object.getOwnPropertyDescriptor(holder, key)?.value;
    if (index < path.length - 1 && typeof inner === "object" && inner) {
      holder = inner;
      continue;
    }
    Object.defineProperty(holder, key, {
      enumerable: true,
      configurable: true,
      get() {
        throw new AgentError("usage", message);
      },
    });
    return;
  }
}

/** The key as a map spells it. */
function keyIn(map: unknown, key: string): string {
  const keys = Object.keys(asObject(map));
  return keys.includes(key) ? key : (keys.find((other) => other.toLowerCase() === key.toLowerCase()) ?? key);
}

/** The value at a path, whatever the letter case of its keys. */
export function valueAt(value: unknown, path: readonly string[]): unknown {
  return path.reduce(
    (inner, key) => (Array.isArray(inner) ? inner[Number(key)] : asObject(inner)[keyIn(inner, key)]),
    value,
  );
}

const mergeAll = (layers: Layer[]): unknown => layers.map((layer) => layer.value).reduce(merge);

function merge(under: unknown, over: unknown): unknown {
  if (!isObject(under) || !isObject(over)) return over === undefined ? under : over;
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const spelt = keyIn(under, key);
    // Forbidding one more thing must not allow what a lower layer forbade.
    const joins = /^(deny|ask)$/i.test(key) && under[spelt] && value && !isObject(value);
    merged[spelt] = joins ? [under[spelt], value].flat() : merge(under[spelt], value);
  }
  return merged;
}
