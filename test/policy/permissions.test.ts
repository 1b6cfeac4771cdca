import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";

test.each([
  ["shell", { command: "touch made" }],
  ["write_file", { path: "made", content: "" }],
  ["read_file", { path: "../outside" }],
  ["read_file", { path: "link" }],
  ["read_file", { path: ".ENV" }],
  ["read_file", { path: "sub/.ssh/config" }],
  ["search_files", { path: "/" }],
])("%s %j needs approval, so with nobody to ask the exit is 3", async (name, args) => {
  const box = await sandbox({ script: [call(name, args)], files: { "../outside": "x" } });
  symlinkSync("../outside", box.path("link"));
  expect(await box.ask("go")).toMatchObject({ code: 3, stdout: "", stderr: expect.stringContaining(name) });
  expect(box.exists("made")).toBe(false);
  expect(box.requests).toHaveLength(1);
});

test("the home folder is no working folder, and the agent's own files are not free inside one", async () => {
  const box = await sandbox({
    files: { "../home/a.txt": "x" },
    script: [call("read_file", { path: "a.txt" }), call("read_file", { path: "state/config.yaml" })],
  });
  expect((await box.run(["ask", "go"], { cwd: box.env.HOME })).code).toBe(3);
  expect((await box.run(["ask", "go"], { env: { AGENT_HOME: box.path("state") } })).code).toBe(3);
});

test("--read-only offers only reading and denies the rest, also with --yes; --no-tools offers none", async () => {
  const box = await sandbox({
    script: [
      {
        calls: [
          { name: "shell", args: { command: "touch made" } },
          { name: "read_file", args: { path: "/etc/passwd" } },
        ],
      },
    ],
  });
  expect((await box.ask("--read-only", "-y", "go")).code).toBe(0);
  expect(box.requests[0].tools.filter((name) => !/^(read_|search_|shell$)/.test(name))).toEqual([]);
  expect(box.exists("made")).toBe(false);
  expect(box.requests[1].results[1]).toContain("Denied");
  await box.ask("--no-tools", "go");
  expect(box.requests[2].body.tools).toBeUndefined();
});
