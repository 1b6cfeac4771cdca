/** The work of search_files, loaded on first use. */
import { existsSync, statSync } from "node:fs";
import { basename, relative } from "node:path";
import picomatch from "picomatch";
import { withinTime } from "../config/time-limit.ts";
import { attempt, messageOf } from "../core/errors.ts";
import { count } from "../core/format.ts";
import type { ToolContext } from "../core/tool.ts";
import { toolPath } from "../store/paths.ts";
import { nearNames } from "./near-names.ts";
import { sizeOfFile } from "./ordinary-file.ts";
import { matchingLines } from "./search-lines.ts";
import { textReader } from "./search-read.ts";
import { scouted } from "./search-scout.ts";
import { prefixOf, walkFiles } from "./walk.ts";

export interface SearchArgs {
  pattern?: string;
  path?: string;
  glob?: string;
  context?: number;
}

const GIVE_UP_MS = 7000;
/** A pattern can backtrack for ever, so each batch has a time limit. */
const BATCH_TIMEOUT_MS = 2000;
const BATCH_MS = 30;
const PAUSE_FILES = 25;
const MAX_RESULTS = 5000;

/** Writes matching lines or file names to the output, and returns a closing remark if one is due. */
export async function search(args: SearchArgs, context: ToolContext): Promise<string> {
  const root = toolPath(args.path || ".", context.folder);
  if (!existsSync(root)) throw new Error(`${root} does not exist.${nearNames(root, context.isHidden)}`);
  const isFolder = statSync(root).isDirectory();
  // This throws for a pipe or a device.
  if (!isFolder) sizeOfFile(root);
  const all = isFolder ? walkFiles(root, context.env, context.isHidden) : [root];
  const named = only(all, globMatcher(args.glob, root, context.folder));
  const wanted = args.pattern ? { pattern: compile(args.pattern), secrets: context.secrets } : undefined;
  const read = wanted && textReader(wanted);
  const scout = wanted && scouted(named, wanted);
  const files = scout?.paths ?? named;
  const prefix = prefixOf(context.folder);
  const shown = (path: string): string => (path.startsWith(prefix) ? path.slice(prefix.length) : path);
  const found: string[] = [];
  let unread = 0;

  function searchFile(path: string, pattern: RegExp): void {
    const text = attempt(() => read?.(path));
    if (text === undefined) unread++;
    for (const line of text ? matchingLines(text, pattern, shown(path), args.context ?? 0) : []) {
      if (found.length >= MAX_RESULTS) return;
      if (found.length || line !== "--") found.push(line);
    }
  }

  /** Works for a short while, and says whether there is more to do. */
  function batch(): boolean {
    for (const until = performance.now() + BATCH_MS; performance.now() < until && found.length < MAX_RESULTS; ) {
      const { value: path, done } = files.next();
      if (done) return false;
      if (!path) continue;
      if (wanted) searchFile(path, wanted.pattern);
      else found.push(shown(path));
    }
    return found.length < MAX_RESULTS;
  }

  const ending = await runInBatches(batch, context.signal).finally(scout?.stop);
  context.write(found.map((line) => `${line}\n`).join(""));
  if (found.length >= MAX_RESULTS) return `[Stopped at ${MAX_RESULTS} results. Narrow the search.]`;
  const skipped = unread ? `[${count(unread, "file")} could not be searched: unreadable, or over 64 MB.]` : "";
  return ending || skipped || (found.length ? "" : "Nothing found.");
}

/** The wanted paths. An empty path now and then lets the caller pause, even if no file is wanted for a long time. */
function* only(paths: Iterable<string>, isWanted: (path: string) => boolean): Generator<string> {
  let seen = 0;
  for (const path of paths) {
    if (isWanted(path)) yield path;
    if (++seen % PAUSE_FILES === 0) yield "";
  }
}

/** Runs batches until the work is done, and lets signals in between them. Gives a remark if it had to give up. */
async function runInBatches(batch: () => boolean, signal: AbortSignal): Promise<string> {
  const tooSlow = new Error("[Gave up: the pattern takes too long. Simplify it.]");
  for (const deadline = performance.now() + GIVE_UP_MS; performance.now() < deadline; ) {
    try {
      if (!withinTime(BATCH_TIMEOUT_MS, batch, () => tooSlow)) return "";
    } catch (error) {
      // A pattern can also backtrack so deeply that it overflows the stack.
      if (error === tooSlow || error instanceof RangeError) return tooSlow.message;
      throw error;
    }
    await new Promise(setImmediate);
    signal.throwIfAborted();
  }
  return "[Gave up: there is too much to search. Narrow path or glob.]";
}

function compile(pattern: string): RegExp {
  const source = pattern.replace(/^\(\?i\)/, "");
  try {
    return new RegExp(source, source === pattern ? "gm" : "gmi");
  } catch (error) {
    throw new Error(`${messageOf(error)}. Escape special characters with a backslash.`);
  }
}

function globMatcher(glob: string | undefined, root: string, folder: string): (path: string) => boolean {
  if (!glob) return () => true;
  const matches = picomatch(glob, { dot: true });
  if (!glob.includes("/")) return (path) => matches(basename(path));
  return (path) => matches(relative(root, path)) || matches(relative(folder, path));
}
