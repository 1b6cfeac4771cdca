import { spawnSync } from "node:child_process";
import { readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { acquireLock } from "../../src/store/lock.ts";
import { newOwnerToken } from "../../src/store/owner.ts";
import { call } from "../support/fake-server.js";
import { plainTurns, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const folders = (box) => readdirSync(join(box.home, "sessions"));

test("commands that wait for a session which is removed fail, and do not bring it back", async () => {
  const box = await sandbox({ log: plainTurns(1) });
  const lock = await acquireLock(box.logPath(), { timeoutMs: 0 });
  const commands = ["sessions fork copy", "sessions remove default", "ask hello"];
  const waiters = commands.map((line) => box.start(line.split(" ")));
  await until(() => waiters.every(({ stderr }) => stderr.includes("Waiting")));
  renameSync(dirname(box.logPath()), box.path("gone"));
  lock.release();
  rmSync(box.path("gone"), { recursive: true });
  for (const { done } of waiters)
    expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining("was removed while") });
  expect(folders(box)).toEqual([]);
});

test("what a killed fork or removal left is cleared away, and a live one's work is not", async () => {
  const box = await sandbox({ log: plainTurns(1) });
  const dead = newOwnerToken().replace(/^\d+/, `${spawnSync("true").pid}`);
  const live = `.fork-${newOwnerToken()}~c`;
  for (const name of [`.fork-${dead}~a`, `.removed-${dead}~b`, live])
    box.write(`../agent/sessions/${name}/history.jsonl`, "");
  box.write("../agent/memory/agent/b/helper.md", "");
  await box.run(["sessions"]);
  expect(folders(box)).toEqual([live, "default"]);
  expect(box.exists("../agent/memory/agent/b")).toBe(false);
});

test.each([
  ["a session", ["ask"]],
  ["a sub-agent", ["agents", "send", "ann"]],
])("in a fork, %s reads its saved output after the original is removed", async (_, say) => {
  const agents = { auto_spawn: [{ name: "ann", system_prompt: "Work.", tools: ["shell", "read_file"] }] };
  const readSaved = ({ text }) =>
    call("read_file", { path: /(\S+) for read_file/.exec(text)[1], offset: 15_000, limit: 1 });
  const script = [call("shell", { command: "seq 30000" }), "ok", readSaved];
  const box = await sandbox({ config: { agents }, script });
  await box.run([...say, "-y", "count"]);
  await box.run(["sessions", "fork", "copy"]);
  await box.run(["sessions", "remove", "default"]);
  expect((await box.run([...say, "-s", "copy", "read it"])).code).toBe(0);
  expect(box.requests.at(-1).last.text).toContain("15000");
  expect(box.requests.at(-1).text).not.toContain("sessions/default");
});
