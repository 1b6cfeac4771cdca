import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const PROJECT = { ".git/HEAD": "ref: refs/heads/main\n", "a.txt": "first\n" };

test("what the person's own command changes is in no diff, and no undo takes it back", async () => {
  const box = await sandbox({ files: PROJECT });
  await box.ask("Just a question");
  const terminal = openTerminal(box, []);
  await terminal.sees("Just a question");
  await terminal.type("!echo mine >mine.txt; echo more >>a.txt", "\r");
  await until(async () => (await box.run(["history"])).stdout.includes("!echo mine"));
  expect(await box.json("diff")).toEqual([]);
  expect((await box.run(["undo"])).stdout).toContain('Undid "!echo mine >mine.txt; echo more >>a.txt".\n');
  expect((await box.run(["undo"])).stdout).toBe('Undid "Just a question".\n');
  expect(["mine.txt", "a.txt"].map(box.read)).toEqual(["mine\n", "first\nmore\n"]);
});

test("the changes of a killed command stay with their turn when a fresh start follows", async () => {
  const box = await sandbox({ files: PROJECT, script: [call("shell", { command: "echo x >made; sleep 30" })] });
  const killed = box.start(["ask", "-y", "go"]);
  await until(() => box.exists("made"));
  killed.child.kill("SIGKILL");
  await killed.done;
  await box.run(["new"]);
  await box.ask("Just a question");
  expect(await box.json("diff")).toEqual([]);
  expect((await box.run(["undo"])).stdout).toBe('Undid "Just a question".\n');
  expect((await box.run(["undo"])).stdout).not.toContain("Undid");
  expect(box.exists("made")).toBe(true);
});
