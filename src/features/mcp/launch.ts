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

/** A dot that is an argument and not the shell's own command, or else quoted text, which is passed over. */
const DOT_OR_QUOTED =
  /(?<=[^\s;&|({][ \t]+)(?<!\b(?:then|do|else)\s+)(["']?)(\.)\1(?=$|[\s;&|)])|\\.|'[^']*'|"(?:\\.|[^"\\])*"/g;

function wordsOf({ command, args }: McpServerConfig, dot: (quote: (text: string) => string) => string): string[] {
  if (command === undefined) return [];
  if (typeof command === "string" && !args.length)
    return ["/bin/sh", "-c", command.replace(DOT_OR_QUOTED, (text, _, isDot) => (isDot ? dot(shellQuoted) : text))];
  return [command, args].flat().map((word) => (word === "." ? dot(String) : word));
}

export function launchOf(config: McpServerConfig, folder: string, paths: Paths): Launch {
  let usesFolder = false;
  const dot = (quote: (text: string) => string): string => {
    usesFolder = true;
    return quote(folder);
  };
  const words = wordsOf(config, dot);
  // The default is never the working folder, where a cloned repository could supply what `npx` or `python -m` runs.
  const usual = [dirname(paths.configFile), paths.home].find(existsSync) ?? "/";
  const cwd = config.cwd === "." ? dot(String) : configPath(config.cwd ?? usual, paths);
  return { ...config, words, cwd, folder: usesFolder ? folder : undefined };
}
