import { existsSync, mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import { expect, onTestFinished, test, vi } from "vitest";
import { acquireLock, ifUnlocked, withLock } from "../../src/store/lock.ts";
import { isAliveByPs } from "../../src/store/owner.ts";
import { call } from "../support/fake-server.js";
import { BIN, ROOT, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

async function holder(box) {
  const run = box.start(["ask", "hold"]);
  await until(() => box.requests.length);
  return run;
}
const echoUnlessHeld = ({ last }) =>
  last.text === "hold" ? { delay: 60_000 } : { text: `re ${last.text.split("\n").at(-1)}`, delay: 5 };

test("when the holder is killed, 32 waiters each get a whole turn, one at a time", async () => {
  const box = await sandbox({ script: echoUnlessHeld });
  const first = await holder(box);
  const waiters = Array.from({ length: 32 }, (_, index) => box.start(["ask", `w${index}`]));
  await until(() => waiters.every(({ stderr }) => stderr.includes(`pid ${first.child.pid}`)));
  first.child.kill("SIGKILL");
  expect((await Promise.all(waiters.map(({ done }) => done))).map(({ stdout }) => stdout)).toEqual(
    waiters.map((_, index) => `re w${index}\n`),
  );
  const said = box
    .entries()
    .filter(({ text }) => text)
    .slice(1);
  expect(said).toHaveLength(64);
  for (let index = 0; index < 64; index += 2) expect(said[index + 1].text).toBe(`re ${said[index].text}`);
  expect(readdirSync(join(box.logPath(), ".."))).toEqual(["history.jsonl"]);
});

test("a suspended holder keeps the lock, however old it is", async () => {
  const box = await sandbox({
    script: [{ text: "mine", delay: 300 }],
    config: { limits: { lock_timeout_seconds: 1 } },
  });
  const first = await holder(box);
  first.child.kill("SIGSTOP");
  utimesSync(`${box.logPath()}.lock`, 1, 1);
  expect(await box.ask("me")).toMatchObject({ code: 75, stderr: expect.stringContaining(`pid ${first.child.pid}`) });
  first.child.kill("SIGCONT");
  expect(await first.done).toMatchObject({ code: 0, stdout: "mine\n" });
});

test("a holder that loses its lock appends nothing and leaves the new lock alone", async () => {
  const takeOver = () => {
    rmSync(`${box.logPath()}.lock`, { recursive: true });
    mkdirSync(`${box.logPath()}.lock`);
    return { text: "late", delay: 2500 };
  };
  const box = await sandbox({ script: [takeOver] });
  expect(await box.ask("hi")).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("taken away") });
  expect(box.kinds()).toEqual(["user"]);
  expect(existsSync(`${box.logPath()}.lock`)).toBe(true);
});

test("a lease from another host or a plain proper-lockfile is respected", async () => {
  const box = await sandbox({ log: "", config: { limits: { lock_timeout_seconds: 0.3 } } });
  const release = await lockfile.lock(box.logPath());
  expect((await box.ask("hi")).code).toBe(75);
  await release();
  box.write(`${box.logPath()}.lock/1-elsewhere-0-x`, "");
  expect((await box.ask("hi")).stderr).toContain("another machine");
});

/** A lock of another host, whose clock is `skew` seconds off. Our own elapsed time runs 30 times as fast. */
async function foreignLock(skew) {
  const box = await sandbox({ files: { "file.lock/1-elsewhere-0-x": "" } });
  const renew = () => utimesSync(box.path("file.lock"), new Date(), new Date(Date.now() + skew * 1000));
  renew();
  const { uptime } = process;
  const clock = vi.spyOn(process, "uptime").mockImplementation(() => uptime() * 30);
  onTestFinished(() => clock.mockRestore());
  return { file: box.path("file"), renew };
}

test.each([-3600, 3600])("a live holder whose clock is %i s off is not robbed", async (skew) => {
  const { file, renew } = await foreignLock(skew);
  const renewing = setInterval(renew, 60);
  onTestFinished(() => clearInterval(renewing));
  expect(await ifUnlocked(file, () => {})).toBe(false);
  await expect(withLock(file, () => {}, { name: "notes.txt" })).rejects.toThrow(
    /^notes.txt is still held by pid 1 on another machine .* and try again\.$/,
  );
});

test.each([
  [-3600, 0],
  [3600, 0],
  [0, 60_000],
])("a dead holder whose clock is %i s off is passed after one lease, with a timeout of %i", async (skew, timeoutMs) => {
  const { file } = await foreignLock(skew);
  const started = process.uptime();
  expect(await ifUnlocked(file, () => {}, timeoutMs)).toBe(true);
  expect(process.uptime() - started).toBeGreaterThanOrEqual(30);
});

test("we and a plain proper-lockfile never hold the lock together, however hard we race", async () => {
  const box = await sandbox({ files: { file: "" } });
  const rival = `
    const fs = require("fs"), { lockSync } = require("proper-lockfile"), file = process.argv[1];
    for (let held = 0; held < 1500; ) {
      let release;
      try { release = lockSync(file); } catch (error) { if (error.code === "ELOCKED") continue; throw error; }
      fs.mkdirSync(file + ".inside");
      fs.rmdirSync(file + ".inside");
      release();
      held++;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2);
    }`;
  const run = box.start([box.path("file")], { command: [process.execPath, "-e", rival], cwd: ROOT });
  let held = 0;
  for (; run.child.exitCode === null; held++) {
    const lock = await acquireLock(box.path("file"), { timeoutMs: 20_000 });
    mkdirSync(box.path("file.inside"));
    rmSync(box.path("file.inside"), { recursive: true });
    lock.release();
    await new Promise(setImmediate);
  }
  expect(await run.done).toMatchObject({ code: 0, stderr: "" });
  expect(held).toBeGreaterThan(50);
});

test("a reused pid does not keep a dead holder's lock", async () => {
  const box = await sandbox({ script: echoUnlessHeld });
  const first = await holder(box);
  const [token] = readdirSync(`${box.logPath()}.lock`);
  first.child.kill("SIGKILL");
  rmSync(`${box.logPath()}.lock/${token}`);
  box.write(`${box.logPath()}.lock/${token.replace(/^\d+-(\w+)-\w+/, `${process.pid}-$1-1`)}`, "");
  expect((await box.ask("hi")).code).toBe(0);
});

test.skipIf(!existsSync("/bin/ps"))("without /proc, ps tells a holder from a later process with its pid", async () => {
  const started = Math.round(Date.now() / 1000 - process.uptime());
  expect(await isAliveByPs({ pid: process.pid, started: `${started}` })).toBe(true);
  expect(await isAliveByPs({ pid: process.pid, started: `${started - 3600}` })).toBe(false);
});

test("an ask started by the turn's own tool is busy at once", async () => {
  const box = await sandbox({ script: [call("shell", { command: `"${process.execPath}" "${BIN}" ask inner` })] });
  await box.ask("-y", "outer");
  expect(box.requests[1].last.text).toMatch(/started by the turn[\s\S]*Exit code 75/);
});

test("a holder that dies half way through letting go keeps nobody out", async () => {
  const box = await sandbox({ script: echoUnlessHeld, config: { limits: { lock_timeout_seconds: 0 } } });
  (await holder(box)).child.kill("SIGKILL");
  rmSync(`${box.logPath()}.lock/${readdirSync(`${box.logPath()}.lock`)[0]}`);
  expect((await box.ask("hi")).code).toBe(0);
});
