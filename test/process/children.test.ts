import { spawn } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { reaperScript } from "../../src/process/reaper.ts";
import { call } from "../support/fake-server.js";
import { isRunning, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const program = (name) => [`/usr/bin/${name}`, `/bin/${name}`].find(existsSync);
/** Like `timeout`, job control moves a command to another process group. This one also ignores SIGTERM. */
const STUBBORN = `set -m; sh -c 'trap "" TERM; echo $$ > pid; exec sleep 99' & wait`;
const UNDER_TIMEOUT = `timeout 99 sh -c 'echo $$ > pid; exec sleep 99'; echo done`;
const pidIn = (box, file = "pid") => until(() => box.exists(file) && Number(box.read(file)));

test.skipIf(!program("timeout")).each([
  ["its timeout", 1, undefined],
  ["Ctrl-C", 99, "SIGINT"],
  ["kill -9 of the agent", 99, "SIGKILL"],
])("a command under `timeout` is stopped by %s", async (_, timeout_seconds, signal) => {
  const box = await sandbox({ script: [call("shell", { command: UNDER_TIMEOUT, timeout_seconds })] });
  const run = box.start(["ask", "-y", "go"]);
  const pid = await pidIn(box);
  if (signal) run.child.kill(signal);
  await run.done;
  await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
});

test.for([
  { system: "a slim container", useProc: true, programs: ["sleep"] },
  { system: "Linux with grep", useProc: true, programs: ["sleep", "grep"] },
  { system: "macOS", useProc: false, programs: ["sleep", "ps", "awk"] },
])("with only what $system has, other groups are stopped and strangers are not", async (each, { skip }) => {
  if (!each.programs.every(program) || (each.useProc && !existsSync("/proc"))) skip();
  const box = await sandbox();
  mkdirSync(box.path("bin"));
  for (const name of each.programs) symlinkSync(program(name), box.path(`bin/${name}`));
  const stranger = spawn("sleep", ["99"], { env: box.env, detached: true });
  onTestFinished(() => void stranger.kill());
  const leader = box.start([], { command: ["bash", "-c", STUBBORN] });
  const pid = await pidIn(box);
  const command = ["/bin/sh", "-c", reaperScript(each.useProc)];
  await box.run([], { command, env: { PATH: box.path("bin") }, input: `${leader.child.pid}\n` });
  await expect.poll(() => isRunning(pid), { timeout: 5_000 }).toBe(false);
  expect(isRunning(stranger.pid)).toBe(true);
});

test("a reaper whose commands have all ended exits without waiting to kill them", async () => {
  const box = await sandbox({ files: { "bin/sleep": "#!/bin/sh\n: > slept\n" } });
  chmodSync(box.path("bin/sleep"), 0o755);
  const leader = box.start([], { command: ["true"] });
  await leader.done;
  const command = ["/bin/sh", "-c", reaperScript(existsSync("/proc"))];
  await box.run([], { command, env: { PATH: `${box.path("bin")}:${box.env.PATH}` }, input: `${leader.child.pid}\n` });
  expect(box.exists("slept")).toBe(false);
});

test.each(["/no/such/folder", "/proc", "/dev/null"])("commands work when TMPDIR is %s", async (TMPDIR) => {
  const box = await sandbox({ script: [call("shell", { command: "echo fine > /dev/stderr" })], env: { TMPDIR } });
  await box.ask("-y", "go");
  expect(box.requests[1].last.text.trim()).toBe("fine");
});

test("the model is told when the working folder was deleted during the turn", async () => {
  const deleteThenCall = () => {
    rmSync(box.work, { recursive: true });
    return call("shell", { command: "ls" });
  };
  const box = await sandbox({ script: [deleteThenCall] });
  expect((await box.ask("-y", "go")).code).toBe(0);
  expect(box.requests[1].last.text).toContain(`the working folder ${box.work} no longer exists`);
});
