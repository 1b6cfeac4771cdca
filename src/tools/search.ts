/** The work of search_files, loaded on first use. */
import { existsSync, statSync } from "node:fs";
import { basename, relative } from "node:path";
import { createContext, Script } from "node:vm";
import picomatch from "picomatch";
import { attempt, messageOf } from "../core/errors.ts";
import { count } from "../core/format.ts";
import { decode } from "../core/text.ts";
import type { ToolContext } from "../core/tool.ts";
import { toolPath } from "../store/paths.ts";
import { sizeOfFile } from "./read-file.ts";
import { matchingLines } from "./search-lines.ts";
import { fileReader } from "./search-read.ts";
import { sieveFor } from "./search-sieve.ts";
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
const MAX_RESULTS = 5000;

/** Writes matching lines or file names to the output, and returns a closing remark if one is due. */
export async function search(args: SearchArgs, context: ToolContext): Promise<string> {
  const root = toolPath(args.path || ".", context.folder);
  if (!existsSync(root)) throw new Error(`${root} does not exist.`);
  const isFolder = statSync(root).isDirectory();
  if (!isFolder) sizeOfFile(root);
  const files = isFolder ? walkFiles(root, context.env, context.isHidden) : [root].values();
  const pattern = args.pattern ? compile(args.pattern) : undefined;
  const isWanted = globMatcher(args.glob, root, context.folder);
  const found: string[] = [];
  const mayMatch = pattern && sieveFor(pattern);
  const read = fileReader();
  const prefix = prefixOf(context.folder);
  const shown = (path: string): string => (path.startsWith(prefix) ? path.slice(prefix.length) : path);
  let unread = 0;

  function searchFile(path: string, pattern: RegExp): void {
    const bytes = attempt(() => read(path));
    if (!bytes) unread++;
    if (!bytes || bytes === "binary" || !mayMatch?.(bytes)) return;
    for (const line of matchingLines(context.mask(decode(bytes)), pattern, shown(path), args.context ?? 0)) {
      if (found.length >= MAX_RESULTS) return;
      if (found.length || line !== "--") found.push(line);
    }
  }

  /** Works for a short while, and says whether there is more to do. */
  function batch(): boolean {
    for (const until = performance.now() + BATCH_MS; performance.now() < until && found.length < MAX_RESULTS; ) {
      const { value: path } = files.next();
      if (!path) return false;
      if (!isWanted(path)) continue;
      if (pattern) searchFile(path, pattern);
      else found.push(shown(path));
    }
    return found.length < MAX_RESULTS;
  }

  const ending = await runInBatches(batch, context.signal);
  context.write(found.map((line) => `${line}\n`).join(""));
  if (found.length >= MAX_RESULTS) return `[Stopped at ${MAX_RESULTS} results. Narrow the search.]`;
  const skipped = unread ? `[${count(unread, "file")} could not be read or had over 64 MB.]` : "";
  return ending || skipped || (found.length ? "" : "Nothing found.");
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
