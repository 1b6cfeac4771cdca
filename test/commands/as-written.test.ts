import { expect, test } from "vitest";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

test("a message with a file is titled and replayed as it was written, and exported whole", async () => {
  const box = await sandbox({ files: { "a.txt": "inner words", "b c.txt": "more" } });
  await box.ask("Why?", "--file", "a.txt", "--file", "b c.txt");
  expect((await box.run(["sessions"])).stdout).not.toContain("<file");
  const terminal = openTerminal(box, []);
  await terminal.sees("Attached a.txt, b c.txt");
  expect(terminal.text()).not.toMatch(/<file|inner words/);
  expect((await box.run(["export"])).stdout).toContain("inner words");
  expect((await box.run(["history", "--json"])).stdout).toContain("inner words");
  expect((await box.run(["undo"])).stdout).toBe('Undid "Why?"\n');
});

test("a job is titled by its prompt", async () => {
  const box = await sandbox();
  await box.run(["jobs", "add", "Check the disk"]);
  await box.run(["watch", "--once"]);
  expect((await box.run(["undo"])).stdout).toBe('Undid "Check the disk".\n');
});

test.each([
  [{ text: "[Automatic heartbeat, 10:00. Reply.]\n\nLook around", origin: "heartbeat" }, "Look around"],
  [{ text: '<file name="a.txt">\nwords\n</file>' }, "@a.txt"],
  [{ text: "[Automatic tests]\n\nfail" }, "[Automatic tests] fail"],
  [{ text: "Explain\n\n<output>\n1" }, "Explain <output> 1"],
  [{ text: 'Is\n\n<file name="a">\nvalid?' }, 'Is <file name="a"> valid?'],
])("%j is titled %j", async (message, title) => {
  const box = await sandbox({ log: [{ kind: "user", ...message }] });
  expect((await box.run(["undo"])).stdout).toContain(`Undid "${title}"`);
});
