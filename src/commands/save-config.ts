import example from "../../config.example.yaml?raw";
import type { ConfigEdit } from "../config/edit.ts";
import { keyToSaveUnder } from "../config/projects.ts";
import { storeFile } from "../store/files.ts";
import { withLock } from "../store/lock.ts";
import { MAX_TEXT_BYTES, readBytes } from "../store/read.ts";
import type { Runtime } from "../turn/types.ts";

/** Changes values in config.yaml, and nothing else in it. A new file starts as the commented example. */
export async function writeConfigValues(file: string, edits: ConfigEdit[]): Promise<void> {
  const { editYamlFile } = await import("../config/edit.ts");
  await withLock(file, () =>
    storeFile(file, editYamlFile(readBytes(file, MAX_TEXT_BYTES) ?? Buffer.from(`${example}\n`), edits)),
  );
}

/** Saves `allow` rules for a folder's project, or for the folder itself outside any. Returns the key under `projects:`. */
export async function allowAlways(runtime: Runtime, rules: string[], folder = runtime.folder): Promise<string> {
  const key = keyToSaveUnder((await runtime.loadConfig({ folder })).config.projects, folder, runtime.paths);
  const edits = rules.map((value) => ({ path: ["projects", key, "permissions", "allow"], value, append: true }));
  await writeConfigValues(runtime.paths.configFile, edits);
  return key;
}
