import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";

test.each([
  ["overlap", Buffer.from("x\nx\nx\n"), call("edit_file", { path: "f", old: "x\nx\n", new: "y\n" })],
  ["half of a character", Buffer.from("955c0a", "hex"), call("edit_file", { path: "f", old: "\\", new: "/" })],
  ["damaged characters", Buffer.from("fffe610000d80a00", "hex"), call("edit_file", { path: "f", old: "a", new: "b" })],
  ["damaged characters", Buffer.from("fffe61000a", "hex"), call("edit_file", { path: "f", old: "a", new: "bc" })],
  ["names a folder", Buffer.from(""), call("write_file", { path: "new/", content: "" })],
])("a change that may hit the wrong place is refused: %s", async (cause, f, reply) => {
  const box = await sandbox({ script: [reply], files: { f } });
  await box.ask("--yes", "go");
  expect(box.requests.at(-1).results[0]).toContain(cause);
  expect(readFileSync(box.path("f"))).toEqual(f);
  expect(readdirSync(box.work)).toEqual(["f"]);
});
