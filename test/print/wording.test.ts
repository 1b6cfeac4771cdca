import { expect, test } from "vitest";
import { describeArguments } from "../../src/core/describe.ts";
import { formatDuration } from "../../src/core/format.ts";
import { call } from "../support/fake-server.js";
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
  expect((await box.run(["deny", "--reason", "not now"])).stderr).toContain("(You said no: not now. Nothing was run.)");
  expect(JSON.stringify(box.requests.at(-1).results)).toContain("The user said no: not now.");
});
