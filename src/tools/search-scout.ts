/** In a large search, a second thread starts at the end of the list and marks files that cannot match. The search never waits for it. */
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { attempt } from "../core/errors.ts";

export interface Wanted {
  pattern: RegExp;
  secrets: readonly string[];
}

/** Some files, and for each a flag that both threads share: 1 once nobody needs to look at it. */
export interface Lot {
  paths: string[];
  settled: Uint8Array;
}

const LOT_FILES = 250;
/** With fewer files than this, a thread takes longer to start than it saves. */
const LOTS_ALONE = 16;
/** After this much listing the files so far are read, so that a search that gives up has something to show. */
const LIST_AHEAD_MS = 1000;
const START = 'require(require("node:worker_threads").workerData.loader).openChunks("ask").load("search-thread.cjs")';

/** The files that may match, in order. An empty path is only a chance to pause. */
export function scouted(files: Iterable<string>, wanted: Wanted): { paths: Generator<string>; stop(): void } {
  let thread: Worker | undefined;

  function lotOf(paths: string[]): Lot {
    const lot = { paths, settled: new Uint8Array(new SharedArrayBuffer(paths.length)) };
    thread?.postMessage(lot);
    return lot;
  }

  function* paths(): Generator<string> {
    const ahead: Lot[] = [];
    const gathered: string[] = [];
    let until = performance.now() + LIST_AHEAD_MS;
    for (const path of files) {
      if (!path) yield "";
      else if (gathered.push(path) === LOT_FILES) {
        ahead.push(lotOf(gathered.splice(0)));
        if (!thread && ahead.length === LOTS_ALONE && availableParallelism() > 1) thread = startThread(wanted);
      }
      if (path || performance.now() < until) continue;
      yield* unsettled([...ahead.splice(0), lotOf(gathered.splice(0))]);
      until = performance.now() + LIST_AHEAD_MS;
    }
    yield* unsettled([...ahead, lotOf(gathered)]);
  }

  return { paths: paths(), stop: () => void thread?.terminate() };
}

function* unsettled(lots: Lot[]): Generator<string> {
  for (const { paths, settled } of lots)
    for (const [index, path] of paths.entries()) if (!Atomics.exchange(settled, index, 1)) yield path;
}

/** Errors are ignored, because the search finds the same without the thread. */
function startThread(wanted: Wanted): Worker | undefined {
  return attempt(() => {
    const workerData = { ...wanted, loader: join(__filename, "../../bin/load.cjs") };
    return new Worker(START, { eval: true, execArgv: [], workerData }).on("error", () => {});
  });
}
