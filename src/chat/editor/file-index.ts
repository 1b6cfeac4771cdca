/** Lists a folder's files a few at a time, so that typing goes on in a large one. */
import type { Environment } from "../../core/tool.ts";
import { prefixOf, walkFiles } from "../../tools/walk.ts";

const SLICE_MS = 15;
const REPORT_MS = 200;
const MOST_FILES = 1_000_000;

export interface FileIndex {
  /**
   * The files listed so far whose names hold a lower-case word, with exact matches first.
   * As more are listed, the `onMore` of the latest call gets the new result.
   */
  find(word: string, most: number, onMore: (paths: string[]) => void): string[];
  stop(): void;
}

export function indexFiles(folder: string, env: Environment): FileIndex {
  const walk = walkFiles(folder, env, () => false);
  const files: { path: string; name: string }[] = [];
  let next: NodeJS.Timeout | undefined;
  let report: (() => void) | undefined;
  let reportedAt = performance.now();

  function listSome(): void {
    next = undefined;
    for (const until = performance.now() + SLICE_MS; !next && files.length < MOST_FILES; ) {
      const { value: path } = walk.next();
      if (!path) break;
      files.push({ path, name: path.slice(path.lastIndexOf("/") + 1).toLowerCase() });
      if (performance.now() > until) next = setTimeout(listSome).unref();
    }
    if (next && performance.now() < reportedAt + REPORT_MS) return;
    reportedAt = performance.now();
    report?.();
  }

  function matching(word: string, most: number): string[] {
    const holding = files.filter(({ name }) => name.includes(word));
    const best = new Set([...holding.filter(({ name }) => name === word).slice(0, most), ...holding.slice(0, most)]);
    return [...best].map(({ path }) => path.slice(prefixOf(folder).length));
  }

  listSome();
  return {
    find(word, most, onMore) {
      report = () => onMore(matching(word, most));
      return matching(word, most);
    },
    stop: () => clearTimeout(next),
  };
}
