/** The second thread of a large search. It marks the files that cannot match, last ones first. */
import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { attempt } from "../core/errors.ts";
import { textReader } from "./search-read.ts";
import type { Lot, Wanted } from "./search-scout.ts";

const wanted: Wanted = workerData;
const read = textReader(wanted);

parentPort?.on("message", (first: Lot) => {
  const lots = [first];
  while (parentPort) {
    for (let more = receiveMessageOnPort(parentPort); more; more = receiveMessageOnPort(parentPort))
      lots.push(more.message);
    const lot = lots.pop();
    if (!lot) return;
    for (const [index, path] of lot.paths.entries()) {
      if (Atomics.load(lot.settled, index)) continue;
      const text = attempt(() => read(path));
      if (text === "" || text?.search(wanted.pattern) === -1) Atomics.store(lot.settled, index, 1);
    }
  }
});
