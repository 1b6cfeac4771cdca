// Timing and reporting. Things that are compared take turns, so that a slow moment of the machine hits them alike.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createSandbox } from "../test/support/sandbox.js";

const WARM_UPS = 2;

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A sandbox whose server checks nothing, so that the time is the client's. */
export async function benchBox(settings) {
  const box = await createSandbox({ isLenient: true, keeps: false, script: () => "Hello there.", ...settings });
  box.write("empty.cjs", "");
  /** A job that runs a command and fails unless it exits as expected. */
  box.job =
    (args, { code = 0, ...options } = {}) =>
    async () => {
      const result = await box.run(args, options);
      if (result.code !== code) throw new Error(`${args.join(" ")} exited with ${result.code}: ${result.stderr}`);
    };
  box.bare = box.job([], { command: [process.execPath, "empty.cjs"] });
  return box;
}

/** Runs work with sandboxes, and closes them afterwards. */
export async function withBoxes(settings, work) {
  const boxes = await Promise.all(settings.map(benchBox));
  try {
    return await work(...boxes);
  } finally {
    for (const box of boxes) box.close();
  }
}

/** The median milliseconds of each job. One may be { before, run }, or return its own time. */
export async function race(jobs, runs = 15) {
  const times = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
  for (let round = runs > 3 ? -WARM_UPS : -1; round < runs; round++) {
    for (const [name, job] of Object.entries(jobs)) {
      await job.before?.();
      const start = performance.now();
      const own = await (job.run ?? job)();
      if (round >= 0) times[name].push(typeof own === "number" ? own : performance.now() - start);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** The peak memory of a command in MB, where the system's `time` can tell. */
export async function peakMegabytes(box, command, options) {
  if (!existsSync("/usr/bin/time")) return Number.NaN;
  const isMac = process.platform === "darwin";
  const { stderr } = await box.run([], {
    ...options,
    command: ["/usr/bin/time", ...(isMac ? ["-l"] : ["-f", "%M maximum resident"]), ...command],
  });
  return Number(/(\d+)\s+maximum resident/.exec(stderr)?.[1]) / (isMac ? 2 ** 20 : 1024);
}

/** The CPU time so far and the present memory of a process. */
export function footprint(pid) {
  if (existsSync(`/proc/${pid}/schedstat`)) {
    const cpuMs = Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;
    return { cpuMs, megabytes: Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024 };
  }
  const [time, kilobytes] = execFileSync("ps", ["-o", "time=,rss=", "-p", `${pid}`], { encoding: "utf8" })
    .trim()
    .split(/\s+/);
  return {
    cpuMs: time.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) * 1000,
    megabytes: kilobytes / 1024,
  };
}

export const ms = (value) =>
  value >= 1000 ? `${(value / 1000).toFixed(2)} s` : `${value.toFixed(value < 10 ? 1 : 0)} ms`;
export const times = (value, base, name) => `${(value / base).toFixed(2)}x ${name}`;
export const mb = (value) => `${value.toFixed(0)} MB`;

/** Prints one row of a Markdown table. */
export const row = (work, result, comparison = "") => console.log(`| ${work} | ${result} | ${comparison} |`);

/** Times jobs beside bare Node, and prints a row for each. */
export async function rowsBesideBare(box, jobs, runs) {
  const { bare, ...results } = await race({ bare: box.bare, ...jobs }, runs);
  for (const [work, time] of Object.entries(results)) row(work, ms(time), times(time, bare, "bare Node"));
}
