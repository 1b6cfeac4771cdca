/** Finds programs on PATH. */
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Environment } from "../core/tool.ts";

/** The folders on PATH. Relative ones are left out, because a project could put its own programs there. */
export const pathFolders = ({ PATH = "" }: Environment): string[] => PATH.split(delimiter).filter(isAbsolute);

/** The same, after the folders in which the system installs programs. */
export const systemFoldersFirst = (env: Environment): string[] => [
  "/usr/bin",
  "/bin",
  "/usr/local/bin",
  ...pathFolders(env),
];

/** The path of a program in the first of the folders that has it. */
export const findProgram = (name: string, folders: string[]): string | undefined =>
  folders.map((folder) => join(folder, name)).find(existsSync);
