import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

test("undo leaves an edit that another session made while the command ran", async () => {
  const box = await sandbox({
    files: { ".git/HEAD": "ref: refs/heads/main\n", ".gitignore": "go\n", a: "old\n" },
    script: [
      call("shell", { command: "touch started; until [ -e go ]; do sleep 0.02; done" }),
      call("edit_file", { path: "a", old: "old", new: "new" }),
    ],
  });
  const slow = box.start(["ask", "-y", "-s", "one", "test"]);
  await until(() => box.exists("started"));
  await box.ask("-y", "-s", "two", "edit");
  box.write("go", "");
  await slow.done;
  await box.run(["undo", "-s", "one"]);
  expect(box.exists("started")).toBe(false);
  expect(box.read("a")).toBe("new\n");
});
