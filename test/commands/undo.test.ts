import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { BIN } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const write = (path, content) => call("write_file", { path, content });
const edit = (path, old, text) => call("edit_file", { path, old, new: text });
const undo = (box) => box.run(["undo"]);
const permissions = { allow: ["write_file", "edit_file"] };
const agents = { auto_spawn: ["ann", "bob"].map((name) => ({ name, system_prompt: "Edit.", tools: ["edit_file"] })) };

test("a heartbeat that changed a file is reported, and is what undo takes back", async () => {
  const heartbeat = { every: "30m", prompt: "Well?", session: "default", allow_actions: true };
  const script = [write("mine", "1"), "ok", write("beat", "1"), "HEARTBEAT_OK"];
  const box = await sandbox({ config: { heartbeat, permissions }, script });
  await box.ask("one");
  await box.run(["watch", "--once"]);
  expect(await box.json("inbox")).toMatchObject([{ text: expect.stringContaining(`changed ${box.path("beat")}`) }]);
  await undo(box);
  expect(box.exists("beat")).toBe(false);
  expect(box.exists("mine")).toBe(true);
});

test("a quiet follow-up that changed a file is reported", async () => {
  const box = await sandbox({ config: { permissions }, script: [write("late", "1"), "HEARTBEAT_OK"] });
  const time = new Date().toISOString();
  const job = { kind: "followup", prompt: "Look", session: "default", created: time, due: time, settings: {} };
  box.write("../agent/jobs/one.json", JSON.stringify(job));
  await box.run(["watch", "--once"]);
  expect(await box.json("inbox")).toMatchObject([{ text: expect.stringContaining(box.path("late")) }]);
});

test("undo takes back a broadcast whole, then the turn before, and the sub-agents forget both", async () => {
  const script = (request) => {
    const id = /sub-agent (\S+)\./.exec(request.system)?.[1];
    if (request.last.role === "tool" || request.last.text === "well?") return "done";
    if (!id) return call("send_agent_message", { id: "ann", text: "title" });
    const word = request.last.text === "title" ? "title" : id;
    return edit("f", word, word.toUpperCase());
  };
  const box = await sandbox({ config: { agents, permissions }, script, files: { f: "title ann bob" } });
  await box.ask("delegate");
  await box.run(["agents", "broadcast", "shout"]);
  expect(box.read("f")).toBe("TITLE ANN BOB");
  expect((await undo(box)).stdout).toContain('Undid "shout"');
  expect(box.read("f")).toBe("TITLE ann bob");
  expect((await undo(box)).stdout).toContain('Undid "delegate"');
  expect(box.read("f")).toBe("title ann bob");
  await box.run(["agents", "send", "ann", "well?"]);
  expect(box.requests.at(-1).text).toBe("well?");
  expect((await undo(box)).code).toBe(1);
});

test("an undo that finds no room fails, and the next one finishes it", async () => {
  const big = `start${"x".repeat(300_000)}`;
  const script = [write("made", "1"), edit("big", "start", "begin")];
  const box = await sandbox({ config: { permissions }, script, files: { big } });
  await box.ask("one");
  const command = ["/bin/sh", "-c", 'ulimit -f 100; exec "$@"', "sh", process.execPath, BIN];
  const failed = await box.run(["undo"], { command });
  expect(failed.code).toBe(1);
  expect(failed.stdout + failed.stderr).toContain(`Could not restore ${box.path("big")}`);
  expect(box.exists("made")).toBe(false);
  expect(await undo(box)).toMatchObject({ code: 0, stdout: expect.stringContaining('Undid "one"') });
  expect(box.read("big")).toBe(big);
});

test.skipIf(process.getuid() === 0)("a file that cannot be read is not taken for one that is gone", async () => {
  const box = await sandbox({ config: { permissions }, script: [write("made", "1")] });
  await box.ask("one");
  chmodSync(box.path("made"), 0);
  expect((await undo(box)).code).toBe(1);
});

test("undo cancels the turn's follow-up and no other, and names what stays", async () => {
  const book = (prompt) => call("schedule_followup", { prompt, delay_minutes: 5 });
  const note = call("memory", { action: "add", block: "user", text: "Likes tea" });
  const config = { followups: { max_delay: "1h", max_pending: 5 } };
  const box = await sandbox({ config, script: [book("first"), "ok", book("second"), note] });
  await box.ask("one");
  await box.ask("two");
  expect((await undo(box)).stdout).toMatch(/memory stays[\s\S]*Cancelled the follow-up/);
  expect(await box.json("jobs")).toMatchObject([{ prompt: "first" }]);
});

test("undo removes the folders that the turn made, unless they hold something else", async () => {
  const script = [write("old/a/b/1", "1"), write("old/a/c/2", "2"), write("shared/3", "3")];
  const box = await sandbox({ config: { permissions }, script });
  mkdirSync(box.path("old"));
  await box.ask("one");
  box.write("shared/mine", "mine");
  await undo(box);
  expect(readdirSync(box.path("old"))).toEqual([]);
  expect(readdirSync(box.path("shared"))).toEqual(["mine"]);
});

test.each([
  ["after it", [], ["1 ANN 2", "1 ann 2"]],
  ["before and after it", [edit("f", "1", "one")], ["1 ann 2"]],
])("a turn that changed a file while `agents send` ran, %s, is undone whole", async (_, first, contents) => {
  const box = await sandbox({ config: { agents, permissions }, files: { f: "1 ann 2" } });
  const meanwhile = async () => {
    await box.run(["agents", "send", "ann", "shout"]);
    return edit("f", "2", "two");
  };
  box.server.script = [...first, meanwhile, edit("f", "ann", "ANN")];
  await box.ask("one");
  expect(box.read("f")).toContain("ANN two");
  for (const content of contents) {
    await undo(box);
    expect(box.read("f")).toBe(content);
  }
  expect((await undo(box)).code).toBe(1);
});

test.each([["undo"], ["ask", "next"]])("%s clears away the draft of an edit that was killed", async (...command) => {
  const dies = `const fs = require("fs"), rename = fs.renameSync;
    fs.renameSync = (from, to) => to.endsWith("/work/f") ? process.kill(process.pid, "SIGKILL") : rename(from, to);`;
  const files = { f: "old", "../dies.cjs": dies };
  const box = await sandbox({ config: { permissions }, script: [edit("f", "old", "new")], files });
  await box.run(["ask", "one"], { command: [process.execPath, "-r", box.path("../dies.cjs"), BIN] });
  expect(readdirSync(box.work)).toHaveLength(2);
  await box.run(command);
  expect(readdirSync(box.work)).toEqual(["f"]);
  expect(box.read("f")).toBe("old");
});
