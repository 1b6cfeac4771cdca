/** A server's settings as they apply in one working folder. */
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { McpServerConfig } from "../../config/schema.ts";
import { shellQuoted } from "../../core/text.ts";
import { configPath, type Paths } from "../../store/paths.ts";

export interface Launch extends McpServerConfig {
  /** The program and its arguments. A remote server has none. */
  words: string[];
  cwd: string;
  /** The working folder, if the settings refer to it. Each such folder has a server of its own. */
  folder?: string;
}

/**
 * Finds each `.` that is an argument in a shell line, as group 2. At the start of a command, `.` is the shell's `source`.
 * Escapes and quoted text match too, so that a dot inside them is passed over.
 */
const DOT_OR_QUOTED =
  /(?<=[^\s;&|({][ \t]+)(?<!\b(?:then|do|else)\s+)(["']?)(\.)\1(?=$|[\s;&|)])|\\.|'[^']*'|"(?:\\.|[^"\\])*"/g;

/** The program and its arguments, with the working folder in place of each argument that is just `.`. */
function wordsOf({ command, args }: McpServerConfig, folder: string): string[] {
  if (command === undefined) return [];
  if (typeof command !== "string" || args.length)
    return [command, args].flat().map((word) => (word === "." ? folder : word));
  return ["/bin/sh", "-c", command.replace(DOT_OR_QUOTED, (text, _, dot) => (dot ? shellQuoted(folder) : text))];
}

export function launchOf(config: McpServerConfig, folder: string, paths: Paths): Launch {
  const words = wordsOf(config, folder);
  const usesFolder = config.cwd === "." || `${words}` !== `${wordsOf(config, "")}`;
  // The default is never the working folder, where a cloned repository could supply what `npx` or `python -m` runs.
  const usual = [dirname(paths.configFile), paths.home].find(existsSync) ?? "/";
  const cwd = config.cwd === "." ? folder : configPath(config.cwd ?? usual, paths);
  return { ...config, words, cwd, folder: usesFolder ? folder : undefined };
}
