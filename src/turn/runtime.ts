import { valueAt } from "../config/layers.ts";
import { loadConfig } from "../config/load.ts";
import type { Extension } from "../core/extension.ts";
import { asObject, type JsonObject } from "../core/json.ts";
import type { MemoryStore } from "../core/memory.ts";
import type { Environment } from "../core/tool.ts";
import { findPaths } from "../store/paths.ts";
import type { Closable, Feature, Runtime } from "./types.ts";

export interface RuntimeOptions {
  env: Environment;
  folder: string;
  configFile?: string;
  /** Config given in code. */
  config?: JsonObject;
  features: Feature[];
  /** What a program adds in code. It comes after the extensions of the config. */
  extension?: Extension;
  /** Default: files under the state folder. */
  memory?: MemoryStore;
}

/** A runtime that has opened nothing yet. */
export function newRuntime({ env, folder, configFile, config, features, extension, memory }: RuntimeOptions): Runtime {
  const kept = new Map<string, Promise<Closable>>();

  function keep<T extends Closable>(name: string, open: () => Promise<T>): Promise<T> {
    if (!kept.has(name)) {
      const opening = open();
      kept.set(name, opening);
      // The cause may pass, as a full disk does, so the next use tries again.
      opening.catch(() => kept.delete(name));
    }
    return kept.get(name) as Promise<T>;
  }

  const configFrom = (file: string | undefined): Pick<Runtime, "paths" | "namedConfig" | "loadConfig"> => {
    const paths = findPaths(env, file);
    return {
      paths,
      namedConfig: paths.configFile === findPaths(env).configFile ? undefined : paths.configFile,
      loadConfig: ({ folder: chosen = folder, ...flags } = {}) =>
        loadConfig({
          file: paths.configFile,
          fileRequired: Boolean(file),
          env,
          flags,
          code: config,
          where: { folder: chosen, paths },
        }),
    };
  };
  const hasRules = [config, ...Object.values(asObject(valueAt(config, ["projects"])))].some((settings) =>
    ["ask", "deny"].some((kind) => valueAt(settings, ["permissions", kind])),
  );

  const runtime: Runtime = {
    ...configFrom(configFile),
    withConfig: (file) => ({ ...runtime, ...configFrom(file) }),
    isGuarded: Boolean(
      hasRules ||
        extension?.policy ||
        [extension?.hooks].flat().some((hooks) => hooks?.beforeTool || hooks?.beforeModel),
    ),
    env,
    folder,
    features,
    extension,
    memory,
    warnings: new Set(),
    grants: [],
    processes: [],
    keep,
    isKeeping: (name) => kept.has(name),
    connections: () =>
      keep("connections", async () => (await import("../providers/connections.ts")).openConnections(env)),
    children: () => keep("children", async () => (await import("../process/reaper.ts")).watchChildren()),
    async close() {
      const opened = [...kept.values()];
      kept.clear();
      await Promise.allSettled(opened.map(async (thing) => (await thing).close()));
    },
  };
  return runtime;
}
