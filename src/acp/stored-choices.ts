/** What an editor chose for a session, kept in its folder so that another process can go on with it. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { asString } from "../core/json.ts";
import { MODES, type Mode } from "../core/mode.ts";
import { readJson, writeJson } from "../store/files.ts";

interface StoredChoices {
  mode?: Mode;
  model?: string;
  thinking?: string;
}

const fileIn = (folder: string): string => join(folder, "choices.json");

/** A damaged file or an unknown mode gives read mode, since that may be what the person chose. */
export function readChoices(folder: string): StoredChoices {
  if (!existsSync(fileIn(folder))) return {};
  const stored = readJson(fileIn(folder));
  const model = asString(stored.model) || undefined;
  const thinking = asString(stored.thinking) || undefined;
  const hasNoMode = stored.mode === undefined && (model || thinking);
  return { mode: hasNoMode ? undefined : (MODES.find((mode) => mode === stored.mode) ?? "read"), model, thinking };
}

/** Stores one choice, and keeps the others. */
export function storeChoice(folder: string, option: string, value: string): void {
  writeJson(fileIn(folder), { ...readChoices(folder), [option]: value });
}
