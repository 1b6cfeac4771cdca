/** Reading whole files, each within a limit. */
import { readFileSync, statSync } from "node:fs";
import { AgentError, messageOf, unlessMissing } from "../core/errors.ts";
import { formatBytes } from "../core/format.ts";
import { decode } from "../core/text.ts";

export const MAX_TEXT_BYTES = 1024 * 1024;

/** The bytes of an ordinary file of at most `limit` bytes, or undefined if it does not exist. */
export function readBytes(path: string, limit: number): Buffer | undefined {
  const stats = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  if (stats.isDirectory()) throw new AgentError("usage", `${path} is a folder. Name a file.`);
  if (stats.size > limit) {
    throw new AgentError(
      "usage",
      `${path} is ${formatBytes(stats.size)}; the most that can be read here is ${formatBytes(limit)}.`,
    );
  }
  try {
    return unlessMissing(() => readFileSync(path));
  } catch (error) {
    throw new AgentError("usage", `Cannot read ${path}: ${messageOf(error)}. Check its permissions.`);
  }
}

/** The text of a file that a person wrote, with LF line ends, or undefined if it does not exist. */
export function readText(path: string, limit = MAX_TEXT_BYTES): string | undefined {
  const bytes = readBytes(path, limit);
  return bytes && asText(bytes, path);
}

/** The same for bytes that have been read already. */
export function asText(bytes: Buffer, path: string): string {
  if (bytes.includes(0)) throw new AgentError("usage", `${path} is not UTF-8 text. Save it as UTF-8.`);
  return decode(bytes).replace(/\r\n?/g, "\n");
}
