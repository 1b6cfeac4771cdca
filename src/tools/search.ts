/** The work of search_files, loaded on first use. */
import { existsSync, statSync } from "node:fs";
import { basename, relative } from "node:path";
import { createContext, Script } from "node:vm";
import picomatch from "picomatch";
import { attempt, messageOf } from "../core/errors.ts";
import { count } from "../core/format.ts";
import type { ToolContext } from "../core/tool.ts";
import { toolPath } from "../store/paths.ts";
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
/** A pattern can backtrack for ever, and only a script's timeout can stop it. */
const BATCH_TIMEOUT_MS = 2000;
const BATCH_MS = 30;
const PAUSE_FILES = 25;
const MAX_RESULTS = 5000;

/** Writes matching lines or file names to the output, and returns a closing remark if one is due. */
export async function search(args: SearchArgs, context: ToolContext): Promise<string> {
  const root = toolPath(args.path || ".", context.folder);
  if (!existsSync(root)) throw new Error(`${root} does not exist.`);
  const isFolder = statSync(root).isDirectory();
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
  const skipped = unread ? `[${count(unread, "file")} could not be read or had over 64 MB.]` : "";
  return ending || skipped || (found.length ? "" : "Nothing found.");
}

/** The wanted paths, with an empty one now and then as a chance to pause. */
function* only(paths: Iterable<string>, isWanted: (path: string) => boolean): Generator<string> {
  let seen = 0;
  for (const path of paths) {
    if (isWanted(path)) yield path;
    if (++seen % PAUSE_FILES === 0) yield "";
  }
}

async function runInBatches(batch: () => boolean, signal: AbortSignal): Promise<string> {
  const script = new Script("batch()");
  const sandbox = createContext({ batch });
  for (const deadline = performance.now() + GIVE_UP_MS; performance.now() < deadline; ) {
    const hasMore: unknown = attempt(() => script.runInContext(sandbox, { timeout: BATCH_TIMEOUT_MS }));
    if (hasMore === undefined) return "[Gave up: the pattern takes too long. Simplify it.]";
    if (!hasMore) return "";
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
