/** Reading files, each within a limit. */
import { closeSync, constants, createReadStream, fstatSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { isBinary, notText, undecodedNote } from "../core/encoding.ts";
import { AgentError, attempt, messageOf, unlessMissing } from "../core/errors.ts";
import { formatBytes } from "../core/format.ts";
import { decode } from "../core/text.ts";

export const MAX_TEXT_BYTES = 1024 * 1024;

/** A pipe can be read only once, and the config is read for every turn. */
const takenIn = new Map<string, Buffer>();

const unreadable = (path: string, error: unknown): AgentError =>
  new AgentError("usage", `Cannot read ${path}: ${messageOf(error)}. Check its permissions.`);

const tooLarge = (path: string, size: string, limit: number): AgentError =>
  new AgentError("usage", `${path} is ${size}; the most that can be read here is ${formatBytes(limit)}.`);

/** The content of a file, a pipe or a device. It is read without blocking, so that Ctrl-C can end a wait for it. */
export async function* chunksOf(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const [{ Socket }, tty, { addAbortSignal }] = await Promise.all([
    import("node:net"),
    import("node:tty"),
    import("node:stream"),
  ]);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const open = (): Readable => {
    if (fstatSync(fd).isFIFO()) return new Socket({ fd, writable: false });
    return tty.isatty(fd) ? new tty.ReadStream(fd) : createReadStream(path, { fd });
  };
  yield* addAbortSignal(signal, open());
}

/** Lets `readBytes` read a path from the command line although it is a pipe or a device, such as `<(command)`. */
export async function takeIn(path: string | undefined, signal: AbortSignal): Promise<void> {
  const stats = path && attempt(() => statSync(path));
  if (!path || !stats || stats.isFile() || stats.isDirectory()) return;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of chunksOf(path, signal)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_TEXT_BYTES) break;
    }
  } catch (error) {
    throw unreadable(path, error);
  }
  if (size > MAX_TEXT_BYTES) throw tooLarge(path, "too long", MAX_TEXT_BYTES);
  takenIn.set(resolve(path), Buffer.concat(chunks));
}

/** The bytes of an ordinary file of at most `limit` bytes, or undefined if it does not exist. */
export function readBytes(path: string, limit: number): Buffer | undefined {
  const taken = takenIn.get(resolve(path));
  if (taken) return taken;
  const stats = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  if (stats.isDirectory()) throw new AgentError("usage", `${path} is a folder. Name a file.`);
  if (!stats.isFile() && stats.rdev !== statSync("/dev/null").rdev)
    throw new AgentError("usage", `${path} is a pipe or a device. Put an ordinary file in its place.`);
  if (stats.size > limit) throw tooLarge(path, formatBytes(stats.size), limit);
  try {
    return unlessMissing(() => readFileSync(path));
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The bytes of a file between two offsets, or fewer if it ends sooner. They are read into `buffer` if one is given. */
export function readRange(path: string, from: number, to: number, buffer = Buffer.allocUnsafe(to - from)): Buffer {
  const file = openSync(path, "r");
  try {
    return buffer.subarray(0, readSync(file, buffer, 0, to - from, from));
  } finally {
    closeSync(file);
  }
}

/** The text of a file that a person wrote, with LF line ends, or undefined if it does not exist. */
export function readText(path: string, limit = MAX_TEXT_BYTES, warn?: (note: string) => void): string | undefined {
  const bytes = readBytes(path, limit);
  return bytes && asText(bytes, path, warn);
}

/** The bytes of such a file as text, with LF line ends. */
export function asText(bytes: Buffer, path: string, warn?: (note: string) => void): string {
  if (isBinary(bytes)) throw notText(path);
  const text = decode(bytes).replace(/\r\n?/g, "\n");
  const note = warn && undecodedNote(path, text);
  if (note) warn(note);
  return text;
}
