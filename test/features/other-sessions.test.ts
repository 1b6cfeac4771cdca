import { expect, test } from "vitest";
import { withoutOthersEdits } from "../../src/features/checkpoints/other-sessions.ts";
import { findPaths } from "../../src/store/paths.ts";
import { sandbox } from "../support/test-sandbox.js";

const NOW = new Date().toISOString();
const LONG_AGO = "2020-01-01T00:00:00.000Z";
const edit = (path, more?) => ({ kind: "file_change", path, before: null, after: "hash", time: NOW, ...more });
const message = (time) => ({ kind: "user", text: "Go.", time });

/** The paths that are still our command's changes, when another session has this log. */
async function stillOurs(log, paths) {
  const box = await sandbox({ log });
  const changes = paths.map((path) => edit(path, { store: "ours" }));
  return withoutOthersEdits(changes, findPaths(box.env), box.logPath("ours"), Date.parse(NOW)).map(({ path }) => path);
}

test("another session's edits are found behind its newer turns and commands", async () => {
  const log = [message(LONG_AGO), edit("/a"), message(NOW), edit("/b", { store: "theirs" }), edit("/c")];
  expect(await stillOurs(log, ["/a", "/b", "/c"])).toEqual(["/b"]);
});

test.each([
  ["message", message(LONG_AGO)],
  ["message without a time", message(undefined)],
  ["change by a command", edit("/b", { store: "theirs", time: LONG_AGO })],
])("another session's log is not read beyond an old %s", async (_, old) => {
  // The first edit would count if it were read.
  expect(await stillOurs([edit("/a"), old, edit("/c")], ["/a", "/c"])).toEqual(["/a"]);
});
