import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

/** The agent is killed while a command changes a file. The person saves that file `delayMs` after its last sign of life. */
async function undoAfterSaving(delayMs) {
  const box = await sandbox({
    files: { ".git/HEAD": "ref: refs/heads/main\n", a: "old\n" },
    script: [call("shell", { command: "echo new >a; sleep 60" })],
  });
  const run = box.start(["ask", "-y", "-s", "one", "go"]);
  await until(() => box.read("a") === "new\n");
  run.child.kill("SIGKILL");
  await run.done;
  box.write("a", "mine\n");
  const running = join(box.logPath("one"), "../running");
  const lastSign = new Date(Date.now() - delayMs);
  for (const name of readdirSync(running)) utimesSync(join(running, name), lastSign, lastSign);
  return { box, report: await box.json("undo", "-s", "one") };
}

test("undo leaves a file that the person saved after the agent was killed", async () => {
  const { box } = await undoAfterSaving(5000);
  expect(box.read("a")).toBe("mine\n");
});

test("a file saved at the moment of the kill counts as the command's, and undo keeps a copy of it", async () => {
  const { box, report } = await undoAfterSaving(50);
  expect(box.read("a")).toBe("old\n");
  expect(box.read(join(report.copies, box.path("a")))).toBe("mine\n");
});
