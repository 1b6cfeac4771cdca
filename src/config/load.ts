/** Builds the config from its layers: defaults < file < project < environment < code < the options of one turn. */

import { AgentError } from "../core/errors.ts";
import { asObject, isObject, type JsonObject, nestedAt } from "../core/json.ts";
import type { Environment } from "../core/tool.ts";
import type { Paths } from "../store/paths.ts";
import { projectName } from "../store/project.ts";
import { MAX_TEXT_BYTES, readText } from "../store/read.ts";
import { normaliseVendorVariable } from "./built-in-providers.ts";
import { whyWithheld } from "./child-environment.ts";
import { isIndex, type Layer, mergeAll, type Origin, originsOf, valueAt } from "./layers.ts";
import { keysFor, placeOf } from "./projects.ts";
import { type Config, configSchema, projectSchema } from "./schema.ts";
import { validate } from "./validate.ts";
import { expandVariables, failOnUse, type Unset } from "./variables.ts";

interface ConfigSources {
  file: string;
  /** The file was named on purpose, so its absence is an error. */
  fileRequired?: boolean;
  env: Environment;
  /** The options of one turn: flags of the command, or arguments in the library. */
  flags?: JsonObject;
  code?: JsonObject;
  /** The working folder, which decides the project. Without it, no project's settings apply. */
  where?: { folder: string; paths: Paths };
}

export interface LoadedConfig {
  config: Config;
  /** Where the value at a path comes from: "file:line", a variable, a flag, "code" or "default". */
  sourceOf(path: readonly string[]): string;
  /** The model that is used when no flag names one. */
  standingModel?: string;
  /** The root of the project that holds the working folder. */
  project?: string;
  /** The keys under `projects:` whose settings apply. */
  projectKeys: string[];
  /** What the person should be told about the file. */
  warnings: string[];
}

/** The environment variables that stand for a setting. */
const SETTING_VARIABLES: Record<string, string> = {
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
  const { env, where } = sources;
  const warnings: string[] = [];
  const written = await fileLayer(sources, (note) => warnings.push(note));
  const { value, unset } = expandVariables(written.value, env);
  const file: Layer = { ...written, value };
  const code: Layer = { value: sources.code ?? {}, locate: () => "code" };
  const flags: Layer = { value: sources.flags ?? {}, locate: (path) => `--${path.at(-1)?.replaceAll("_", "-")}` };
  const complaint = ({ path, variable }: Unset): string =>
    `${file.locate(path)}: ${path.join(".")} needs the environment variable ${variable}, which is not set. ${whyWithheld(env, variable) ?? ""}`.trimEnd();

  function check(layers: Layer[]): Config {
    const missing = unset.filter(({ path }) => originsOf(layers, path).some(({ layer }) => layer === file));
    return validate(configSchema, mergeAll(layers), (path, problem) => {
      const cause = missing.find((entry) => entry.path.join().toLowerCase() === path.join().toLowerCase());
      // Every layer has a top level, so that says nothing of where a fault is.
      const origin = [path, path.slice(0, -1)].flatMap((at) => (at.length ? originsOf(layers, at).slice(-1) : []))[0];
      return cause
        ? complaint(cause)
        : `${origin?.layer.locate([...origin.path, ...path.slice(origin.path.length)]) ?? file.locate(path)}: ${problem}`;
    });
  }

  const general = [file, ...environmentLayers(env), code, flags];
  const checked = check(general);
  const place = where && placeOf(where.folder, where.paths);
  const projectKeys = place ? keysFor(checked.projects, place, where.paths) : [];
  const layers = general.flatMap((layer) => [layer, ...projectKeys.flatMap((key) => projectLayer(layer, key))]);
  const config = projectKeys.length ? check(layers) : checked;
  if (place?.project && valueAt(mergeAll(layers), ["session"]) == null) config.session = projectName(place.project);

  for (const missing of unset) {
    const { path } = missing;
    if (originsOf(layers, path).some(({ layer }) => layer === file)) failOnUse(config, path, complaint(missing));
    // A project's setting was also merged into the general one, so that must fail too. A list fails as a whole.
    const setting = path.slice(2).filter((step) => !isIndex(step));
    const holds = ({ layer: { entry } }: Origin): boolean => entry?.layer === file && entry.key === path[1];
    if (/^projects$/i.test(path[0] ?? "") && originsOf(layers, setting).some(holds))
      failOnUse(config, setting, complaint(missing));
  }

  const standingModel = valueAt(mergeAll(layers.filter((layer) => layer !== flags)), ["model"]);
  return {
    config,
    project: place?.project,
    projectKeys,
    warnings,
    sourceOf: (path) =>
      originsOf(layers, path)
        .map((origin) => origin.layer.locate(origin.path))
        .join(" + ") || "default",
    standingModel: standingModel ? String(standingModel) : undefined,
  };
}

/** The settings under one key of `projects:`, as a layer of their own. They have been checked already. */
function projectLayer(layer: Layer, key: string): Layer[] {
  const projects = asObject(valueAt(layer.value, ["projects"]));
  if (!projects[key]) return [];
  // A project's MCP servers are started apart from the general ones, so they are not merged with them.
  const { mcp_servers: _, ...settings } = validate(projectSchema, projects[key], (_, problem) => problem);
  return [{ value: settings, entry: { layer, key }, locate: (path) => layer.locate(["projects", key, ...path]) }];
}

async function fileLayer({ file, fileRequired }: ConfigSources, warn: (note: string) => void): Promise<Layer> {
  const source = readText(file, MAX_TEXT_BYTES, warn);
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
  return Object.entries(SETTING_VARIABLES)
    .filter(([variable]) => env[variable])
    .map(([variable, path]) => ({
      value: nestedAt(path.split("."), normaliseVendorVariable(variable, env[variable] ?? "")),
      locate: () => variable,
    }));
}
