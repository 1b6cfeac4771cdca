import { expect, test } from "vitest";
import { describeArguments } from "../../src/core/describe.ts";
import { formatDuration } from "../../src/core/format.ts";
import { call } from "../support/fake-server.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

test.each([
  [{ action: "list" }, "list"],
  [{ action: "read", id: "p1", wait_seconds: 5 }, "read p1"],
  [{ action: "add", block: "notes", text: "likes tea" }, "add likes tea"],
  [{ action: "remove", block: "notes", old: "tea" }, "remove notes"],
  [{ spec: { name: "Note Taker", tools: [] } }, "Note Taker"],
  [{ spec: "name: Note Taker" }, "name: Note Taker"],
  [{ path: "a.txt", old: "a", new: "b" }, "a.txt"],
  [{ city: "Oslo" }, '{"city":"Oslo"}'],
])("the arguments %j are described as %s", (args, words) => expect(describeArguments(args)).toBe(words));

test("a duration leaves out a part that is zero", () =>
  expect([1200, 1210, 10_800, 11_400].map((seconds) => formatDuration(seconds * 1000))).toEqual([
    "20m",
    "20m 10s",
    "3h",
    "3h 10m",
  ]));

test("the person who refuses a call is called you, and the model is told of the user", async () => {
  const box = await sandbox({ script: [call("shell", { command: "true" }), "ok"] });
  await box.ask("go");
  expect((await box.run(["deny", "--reason", "not now"])).stderr).toContain("(You refused: not now. Nothing was run.)");
  expect(JSON.stringify(box.requests.at(-1).results)).toContain("The user said no: not now.");
});

test.each([
  [["help", "sessions", "fork"], "Usage: agent sessions fork"],
  [["sessions", "help", "fork"], "Usage: agent sessions fork"],
  [["help", "undo"], "Usage: agent undo"],
  [["help"], "Usage: agent [options]"],
])("%j shows the help of the command that it names", async (args, usage) =>
  expect(await (await sandbox()).run(args)).toMatchObject({ code: 0, stdout: expect.stringContaining(usage) }),
);

test.each([
  [["help", "nope"], '"nope" is not a command.'],
  [["help", "sessions", "frok"], 'Did you mean "fork"?'],
  [["sessions", "help", "nope"], '"nope" is not a command. Use: agent sessions'],
  [["history", "-s", "my session"], "start with a letter, a digit or _."],
])("%j says what is wrong", async (args, fault) =>
  expect(await (await sandbox()).run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(fault) }),
);

test("a turn that cannot pause offers the narrow ways on before --yes", async () => {
  const box = await sandbox({ script: [call("shell", { command: "true" })] });
  expect((await box.ask("--no-history", "go")).stderr).toMatch(/--allow.*--auto.*--yes/);
});

test("a single watch tells a person that nothing is due, and a timer nothing", async () => {
  const box = await sandbox();
  await openTerminal(box, ["watch", "--once"]).sees("nothing is due");
  expect((await box.run(["watch", "--once"])).stdout).toBe("");
});

test("watch says in words how a job ended", async () => {
  const box = await sandbox({ script: [call("shell", { command: "true" })] });
  await box.run(["jobs", "add", "go"]);
  const terminal = openTerminal(box, ["watch", "--once"]);
  await terminal.exited;
  expect(terminal.text()).toContain(": awaiting approval");
  expect(terminal.text()).not.toContain("nothing is due");
});
