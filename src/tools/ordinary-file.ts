import { statSync } from "node:fs";

/** The size of an ordinary file. Anything else is an error, as opening a pipe or a device could block for ever. */
export function sizeOfFile(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path} does not exist.`);
  if (stats.isDirectory()) throw new Error(`${path} is a folder. List it with search_files.`);
  if (!stats.isFile()) throw new Error(`${path} is not an ordinary file.`);
  return stats.size;
}
