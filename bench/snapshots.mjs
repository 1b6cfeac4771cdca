/** What the snapshots around a command cost: the time from one request to the next, with them and without. */
import { execFileSync } from "node:child_process";
import { call } from "../test/support/fake-server.js";
import { createSandbox } from "../test/support/sandbox.js";
import { row } from "./measure.mjs";

const COMMANDS = 21;

async function measure(box, times, flags) {
  times.length = 0;
  await box.ask("go", "--yes", ...flags);
  const [first, ...rest] = times.slice(1).map((time, index) => time - times[index]);
  return { first, median: rest.sort((a, b) => a - b)[rest.length >> 1] };
}

export async function snapshots() {
  for (const count of [5000, 50_000]) await snapshotsOf(count);
}

async function snapshotsOf(count) {
  const times = [];
  const script = () =>
    times.push(performance.now()) > COMMANDS ? "done" : call("shell", { command: `echo ${times.length} >d0/f0` });
  const box = await createSandbox({ script, files: { ".gitignore": "out\n", "out/built": "" } });
  for (let index = 0; index < count; index++)
    box.write(`d${Math.floor(index / 20)}/f${index}`, `${index}\n`.repeat(400));
  execFileSync("git", ["init", "-q"], { cwd: box.work, env: box.env });
  const without = await measure(box, times, ["--no-history"]);
  const cold = await measure(box, times, []);
  const warm = await measure(box, times, []);
  const added = (run, key) => `${Math.round(run[key] - without[key])} ms`;
  row(
    `Snapshots in ${count.toLocaleString("en")} files`,
    `${added(warm, "median")} a command`,
    `${added(warm, "first")} for a process's first, ${added(cold, "first")} for the very first`,
  );
  box.close();
}
