import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

// test/fixtures/state-1 holds a sample of every stored file, as format version 1 wrote it. Never change it: every later
// version must open it whole. The other samples are tested in test/upgrade.

const SAMPLE_ROOT = "/sample____________";

async function opened() {
  const box = await sandbox({ protocol: "anthropic", files: { "a.txt": "new\n" } });
  cpSync(join(ROOT, "test/fixtures/state-1"), box.home, { recursive: true });
  const movable = [
    "sessions/edits/history.jsonl",
    "sessions/paused/history.jsonl",
    ...readdirSync(join(box.home, "jobs")).map((name) => `jobs/${name}`),
  ];
  for (const file of movable.map((name) => join(box.home, name)))
    box.write(file, box.read(file).replaceAll(SAMPLE_ROOT, box.root));
  return box;
}

test("the conversation, with every marker, its image, its memory and its skip file", async () => {
  const box = await opened();
  expect(await box.ask("next")).toMatchObject({ code: 0, stderr: "" });
  const { text, system, messages } = box.requests[0];
  expect(text).toMatch(
    /The user said hello[\s\S]*Remember tea[\s\S]*removed here[\s\S]*What is this[\s\S]*A dot\.\n[\s\S]*next$/,
  );
  expect(text).not.toMatch(/locker|To be summarised|To be undone|line of text/);
  expect(messages.flatMap(({ reasoning }) => reasoning ?? [])).toEqual(["signed last"]);
  expect(messages.filter(({ images }) => images)).toHaveLength(1);
  expect(system).toContain("- Likes tea.\n  No sugar.");
  expect((await box.run(["history", "--search", "locker"])).stdout).toContain("7391");
  box.configure({ compaction: false });
  await box.ask("-s", "trimmed", "next");
  expect(box.requests[1].messages[0].text).toMatch(/left out[\s\S]*question 8$/);
});

test("an edit can be undone, a pause answered, and a sub-agent reached", async () => {
  const box = await opened();
  await box.run(["undo", "-s", "edits"]);
  await box.run(["approve", "-s", "paused"]);
  await box.run(["agents", "send", "helper", "Again."]);
  expect(box.read("a.txt")).toBe("old\n");
  expect(box.requests[0].last.text).toBe("approved\n");
  expect(box.requests[1]).toMatchObject({
    text: expect.stringContaining("Hello, helper."),
    system: expect.stringContaining("I am the helper."),
  });
});

test("usage, jobs, the inbox, the outbox and the heartbeat", async () => {
  const box = await opened();
  expect((await box.json("usage")).reduce((sum, { requests }) => sum + requests, 0)).toBe(20);
  expect((await box.json("jobs")).map(({ prompt }) => prompt)).toEqual([
    "A job that waits.",
    "A follow-up that waits.",
  ]);
  expect((await box.json("inbox")).map(({ text, unread }) => [text, unread])).toEqual([
    ["The disk is full.", false],
    ["The job is done.", true],
  ]);
  box.write("../agent/ready", "");
  await box.run(["watch", "--once"]);
  expect(box.read("../agent/mail")).toMatch(/^The disk is full\.\nThe job is done\.\nok\n/);
  expect(box.requests.map(({ last }) => last.text).join()).not.toContain("All well?");
});

test("the four-line log of the manual is valid", async () => {
  const [, log] = /```json\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/stored-files.md"), "utf8"));
  const box = await sandbox({ log });
  await box.ask("next");
  expect(box.requests[0].messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant", "user"]);
});
