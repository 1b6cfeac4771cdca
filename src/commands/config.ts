/** The `config` commands. */

import { existsSync } from "node:fs";
import example from "../../config.example.yaml?raw";
import { findEndpoint, modelId } from "../config/endpoint.ts";
import { findSecrets, isSecretSetting } from "../config/secrets.ts";
import { AgentError, attempt } from "../core/errors.ts";
import { columns } from "../core/format.ts";
import { isObject, type JsonObject } from "../core/json.ts";
import { holdsCredentials, REDACTED, redact } from "../core/secrets.ts";
import { oneLine } from "../core/text.ts";
import { openEditor } from "../process/editor.ts";
import { storeFile } from "../store/files.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { configFlags } from "../turn/setup.ts";

interface Setting {
  key: string;
  value: unknown;
  source: string;
}

/** Every setting in effect and where it comes from, with keys masked. */
export async function showConfig({ runtime, options }: Caller): Promise<Report> {
  const loaded = await runtime.loadConfig(configFlags(options));

  function settingsIn(section: JsonObject, parents: string[]): Setting[] {
    return Object.keys(section).flatMap((name) => {
      const path = [...parents, name];
      // Reading a value throws if it names a variable that is not set.
      const value = attempt(() => section[name] ?? null);
      const isUnsetInProject = path[0] === "projects" && Array.isArray(value) && !value.length;
      if (value === null || isUnsetInProject) return [];
      if (isObject(value)) return settingsIn(value, path);
      const isSecret = typeof value === "string" && (holdsCredentials(value) || isSecretSetting(path));
      const shown = value === undefined ? "(needs a variable that is not set)" : attempt(() => structuredClone(value));
      return { key: path.join("."), value: isSecret ? REDACTED : shown, source: loaded.sourceOf(path) };
    });
  }

  // With no model set, the keys in the environment choose one, and that choice is shown too.
  const endpoint = loaded.config.model ? undefined : attempt(() => findEndpoint(loaded, runtime.env));
  const chosen = endpoint
    ? [{ key: "model", value: modelId(endpoint), source: endpoint.apiKey ? endpoint.keySource : "default" }]
    : [];
  const secrets = findSecrets(loaded.config, runtime.env);
  const settings = [...chosen, ...settingsIn(loaded.config, [])].map((setting) => ({
    ...setting,
    value: redact(setting.value, secrets),
  }));
  const cell = (value: unknown): string =>
    oneLine(typeof value === "string" && value ? value : JSON.stringify(value ?? null), 60);
  return { data: settings, text: columns(settings.map(({ key, value, source }) => [key, cell(value), source])) };
}

/** Writes the commented example. It never overwrites. */
export function initConfig({ runtime }: Caller): Report {
  const file = runtime.paths.configFile;
  if (existsSync(file)) throw new AgentError("usage", `${file} already exists. Change it with: agent config edit`);
  storeFile(file, example);
  return { data: { file }, text: `Wrote ${file}` };
}

/** Opens the config in the person's editor, and checks what they saved. */
export async function editConfig(caller: Caller): Promise<Report> {
  const file = caller.runtime.paths.configFile;
  if (!existsSync(file)) initConfig(caller);
  await openEditor(file, caller.runtime.env);
  await (await import("./check-config.ts")).checkConfig(caller);
  return { data: { file }, text: `${file} is valid.` };
}

/** Where config.yaml is. With --json, where the state is too. */
export const showPath = ({ runtime: { paths } }: Caller): Report => ({
  data: { config: paths.configFile, state: paths.state },
  text: paths.configFile,
});
