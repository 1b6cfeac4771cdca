import { mkdirSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { hasBubblewrap } from "../support/bubblewrap.js";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

/** Kills a turn during its second command, and waits until its temporary folder is empty. */
async function killDuringCommand(first, flags) {
  const script = [first, "touch started; sleep 30"].map((command) => call("shell", { command }));
  const box = await sandbox({ script });
  const temporary = box.path("../tmp");
  mkdirSync(temporary);
  const run = box.start(["ask", "go", ...flags], { env: { TMPDIR: temporary } });
  await until(() => box.exists("started"));
  expect(readdirSync(temporary)).toContainEqual(expect.stringMatching(/^turnlog-output-/));
  run.child.kill("SIGKILL");
  await expect.poll(() => readdirSync(temporary), { timeout: 20_000 }).toEqual([]);
}

test("a killed --no-history turn leaves no saved output", () =>
  killDuringCommand("seq 100000", ["--no-history", "--yes"]));

test.skipIf(!hasBubblewrap)("a killed agent leaves nothing of the sandbox's temporary folder", () =>
  killDuringCommand('echo left >"$TMPDIR/note"', ["--auto"]),
);
