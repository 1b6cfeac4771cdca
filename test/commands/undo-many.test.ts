import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";

test("undo and redo put back many files, report them in order, and leave no drafts", async () => {
  const names = Array.from({ length: 40 }, (_, n) => `d/${100 + n}`);
  const box = await sandbox({
    files: { ".git/HEAD": "ref: refs/heads/main\n", ...Object.fromEntries(names.map((name) => [name, `${name}\n`])) },
    script: [call("shell", { command: "for f in d/*; do echo more >>$f; done; rm d/12*" })],
  });
  const tree = () => Object.fromEntries(readdirSync(box.path("d")).map((name) => [name, box.read(`d/${name}`)]));
  const before = tree();
  await box.ask("-y", "go");
  const after = tree();
  expect(Object.keys(after)).toHaveLength(30);
  const { files } = await box.json("undo");
  expect(files.map(({ path }) => path)).toEqual(names.map(box.path));
  expect(tree()).toEqual(before);
  await box.run(["redo"]);
  expect(tree()).toEqual(after);
});

test("a long report counts the files that were put back, and names each that was left alone", async () => {
  const box = await sandbox({
    files: { ".git/HEAD": "ref: refs/heads/main\n" },
    script: [call("shell", { command: "for n in $(seq 100 139); do echo x >$n; done" })],
  });
  await box.ask("-y", "go");
  for (const name of ["138", "139"]) box.write(name, "mine");
  for (const action of ["undo", "redo"]) {
    const { stdout } = await box.run([action]);
    expect(stdout.match(/^(Removed|Restored) /gm), action).toHaveLength(10);
    expect(stdout).toContain("… and 28 more files were restored or removed.");
    for (const name of ["138", "139"]) expect(stdout).toContain(`Left ${box.path(name)} alone`);
  }
});
