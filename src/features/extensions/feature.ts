/** Extensions, as a feature of a turn: the modules that config.yaml names, and what a program gave in code. */
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Config } from "../../config/schema.ts";
import { AgentError, messageOf } from "../../core/errors.ts";
import type { Extension } from "../../core/extension.ts";
import { asObject, isObject } from "../../core/json.ts";
import { suggest } from "../../core/spelling.ts";
import { EFFECTS } from "../../core/tool.ts";
import { configPath } from "../../store/paths.ts";
import type { Feature, Runtime } from "../../turn/types.ts";

const PARTS = ["tools", "hooks", "policy", "delivery"];
const HOOKS = ["beforeModel", "afterModel", "beforeTool", "afterTool", "onResult"];

/** The extension that a value is. A slip such as a misspelt hook is an error, as it would silently drop a guard. */
export function checkExtension(value: unknown, source: string): Extension {
  const must = (holds: unknown, problem: string): void => {
    if (!holds) throw new AgentError("usage", `${source}: ${problem}`);
  };
  const onlyKeys = (map: unknown, known: string[], what: string): void => {
    must(isObject(map), `${what} must be an object with any of ${known.join(", ")}.`);
    for (const key of Object.keys(asObject(map)))
      must(known.includes(key), `"${key}" is not known in ${what}. ${suggest(key, known)}`);
  };
  onlyKeys(value, PARTS, "an extension");
  const { tools = [], hooks = [], policy, delivery } = asObject(value);
  for (const each of [hooks].flat()) onlyKeys(each, HOOKS, "hooks");
  const callables = [policy, delivery, ...[hooks].flat().flatMap((each) => Object.values(asObject(each)))];
  must(
    callables.every((each) => each === undefined || typeof each === "function"),
    "hooks, policy and delivery must be functions.",
  );
  must(Array.isArray(tools), "tools must be a list.");
  for (const { name, description, parameters, effect, run } of [tools].flat().map(asObject)) {
    must(
      typeof name === "string" && /^[\w-]{1,64}$/.test(name),
      `a tool's name must be up to 64 letters, digits, _ and -, not ${JSON.stringify(name)}.`,
    );
    must(
      typeof description === "string" && isObject(parameters) && typeof run === "function",
      `the tool ${name} needs description, parameters and run.`,
    );
    must(
      effect === undefined || EFFECTS.some((each) => each === effect),
      `the effect of ${name} must be one of ${EFFECTS.join(", ")}.`,
    );
  }
  return value as Extension;
}

/** Loads a module, and again once its file has changed. If it fails, no turn runs without it. */
export async function loadExtension(path: string): Promise<Extension> {
  try {
    const url = `${pathToFileURL(path)}?changed=${statSync(path).mtimeMs}`;
    const module = await (await import("#import-module")).importModule(url);
    return checkExtension(module.default, `The default export of ${path}`);
  } catch (error) {
    throw error instanceof AgentError
      ? error
      : new AgentError(
          "usage",
          `The extension ${path} failed to load: ${messageOf(error)}. Mend it, or take it out of config.yaml.`,
        );
  }
}

/** All extensions, in the order in which their hooks run. */
async function extensionsOf(runtime: Runtime, config: Config): Promise<Extension[]> {
  const modules = await Promise.all(config.extensions.map((path) => loadExtension(configPath(path, runtime.paths))));
  return runtime.extension ? [...modules, runtime.extension] : modules;
}

/** The tools, hooks and policies of all extensions. */
export const extensionsFeature: Feature = {
  async contribute({ runtime, config }) {
    const extensions = await extensionsOf(runtime, config);
    return {
      tools: extensions.flatMap(({ tools }) => tools ?? []),
      isAdded: true,
      hooks: extensions.flatMap(({ hooks }) => hooks ?? []),
      policies: extensions.flatMap(({ policy }) => policy ?? []),
    };
  },
  deliveryChannels: ({ paths }, config) =>
    config.extensions.map((path) => ({
      name: `extension ${path}`,
      deliver: async (item) => (await loadExtension(configPath(path, paths))).delivery?.(item),
    })),
};
