// What the sandbox adds to a command, and how many approvals an ordinary task needs in auto mode.
import { spawnSync } from "node:child_process";
import { call } from "../test/support/fake-server.js";
import { median, ms, row, withBoxes } from "./measure.mjs";

const COMMANDS = 200;
const sh = (command, more) => call("shell", { command, ...more });

/** The median time from one request to the next, and that of the first command. With no history, no snapshot is taken. */
async function roundTimes(box, flags) {
  const times = [];
  box.server.script = () => (times.push(performance.now()) > COMMANDS ? "Done." : sh(`true ${times.length}`));
  await box.job(["ask", "--no-history", ...flags, "Run them."])();
  const rounds = times.slice(1).map((time, index) => time - times[index]);
  return { first: rounds[0], each: median(rounds) };
}

const overhead = (files) =>
  withBoxes([{ config: { limits: { max_steps: COMMANDS + 1 } } }], async (box) => {
    for (let n = 0; n < files; n++) box.write(`src/part-${Math.floor(n / 20)}/module-${n}.ts`, "");
    const runs = [];
    for (let n = 0; n < 5; n++) runs.push([await roundTimes(box, ["--yes"]), await roundTimes(box, ["--auto"])]);
    const added = (key) => median(runs.map(([outside, inside]) => inside[key] - outside[key]));
    row(
      `Time that the sandbox adds to a command, in ${files} files`,
      ms(added("each")),
      `${ms(added("first"))} to the first`,
    );
  });

const TASK = [
  call("write_file", { path: "answer.js", content: "module.exports = 42;" }),
  call("write_file", { path: "answer.test.js", content: 'require("assert").equal(require("./answer"), 42);' }),
  sh("node --test"),
  call("write_file", {
    path: "server.js",
    content: 'require("http").createServer((_, reply) => reply.end(String(require("./answer")))).listen(8123);',
  }),
  sh("node --test"),
  sh("node server.js", { background: true }),
  sh("curl -s --retry 5 --retry-connrefused http://127.0.0.1:8123 | grep 42"),
];

const approvals = () =>
  withBoxes([{}], async (box) => {
    spawnSync("git", ["init", "-q"], { cwd: box.work, env: box.env });
    let step = 0;
    box.server.script = () => TASK[step++] ?? "Done.";
    // Nobody is there to approve, so a call that asked would not be "ok".
    await box.job(["ask", "--auto", "--session", "task", "Build it."])();
    const done = box.entries("task").filter(({ kind, status = "ok" }) => kind === "tool_result" && status === "ok");
    row(
      "Three edits, two test runs, a server and curl in auto mode",
      `${done.length} of ${TASK.length} calls ran unasked`,
    );
  });

export async function sandbox() {
  await approvals();
  for (const files of [20, 5000]) await overhead(files);
}
