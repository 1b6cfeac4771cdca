import { readdirSync, symlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { parseRule } from "../../src/core/rule.ts";
import { createAgent } from "../../src/library/create-agent.ts";
import { judge } from "../../src/policy/judge.ts";
import { isNarrow } from "../../src/policy/prefixes.ts";
import { writeFile } from "../../src/tools/change-file.ts";
import { call } from "../support/fake-server.js";
import { jsonLines, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const [ENTER, SHIFT_TAB, CUT_LINE] = ["\r", "\x1b[Z", "\x15"];
const READING_TIME = 600;
const write = (path) => call("write_file", { path, content: "new\n" });
const shell = (isConfined) => ({
  name: "shell",
  effect: "external",
  subject: ({ command }) => ({ command, isConfined: async () => isConfined }),
});

function verdict(box, mode, tool, args, { allow = [], ask = [], deny = [] } = {}) {
  const places = { folder: box.work, home: box.env.HOME, open: [], own: [box.home], extensions: [box.path("x.mjs")] };
  const rules = { allow: allow.map(parseRule), ask: ask.map(parseRule), deny: deny.map(parseRule) };
  return judge(tool, args, { places, grants: [], rules, mode: () => mode });
}

test("auto mode frees changes in the working folder, apart from secrets and what steers the agent or git", async () => {
  const box = await sandbox({ files: { "notes/a.md": "" } });
  symlinkSync(box.path("notes"), box.path(".claude"));
  expect((await verdict(box, "auto", writeFile, { path: "src/a.ts" })).decision).toBe("allow");
  for (const path of [".env", ".git/hooks/x", ".agents/a", "b/.Agents/a", ".claude/a.md", "x.mjs", "../outside"])
    expect((await verdict(box, "auto", writeFile, { path })).decision, path).toBe("ask");
  expect((await verdict(box, "auto", writeFile, { path: "a" }, { ask: ["write(a)"] })).decision).toBe("ask");
});

test("auto mode still asks for web pages and MCP tools", async () => {
  const box = await sandbox();
  const fetch = { name: "fetch_url", effect: "external", subject: ({ url }) => ({ url }) };
  expect((await verdict(box, "auto", fetch, { url: box.server.url })).decision).toBe("ask");
  expect((await verdict(box, "auto", { name: "mcp__a__b", effect: "write" }, {})).decision).toBe("ask");
});

test.each([
  ["auto", true, "node -e 1 > $OUT; $(cat x)", {}, "allow"],
  ["read", true, "git log", {}, "allow"],
  ["ask", true, "ls", {}, "ask"],
  ["auto", false, "ls", {}, "ask"],
  ["auto", false, "ls > a", { allow: ["shell(ls)"] }, "ask"],
  ["read", false, "ls", { allow: ["shell"] }, "deny"],
  ["auto", true, "ls && git push", { ask: ["shell(git push*)"] }, "ask"],
  ["auto", true, "$X push", { deny: ["shell(git push*)"] }, "ask"],
  ["auto", true, "ls > a.lock", { deny: ["write(*.lock)"] }, "deny"],
  ["auto", true, "grep -r x . $f", { deny: ["read(*.csv)"] }, "allow"],
  ["read", true, "ls", { deny: ["shell"] }, "deny"],
  ["ask", false, "go test -exec ./other", { allow: ["shell(go test*)"] }, "ask"],
])("in %s mode, confined %s, %j under %j: %s", async (mode, isConfined, command, rules, decision) => {
  expect((await verdict(await sandbox(), mode, shell(isConfined), { command }, rules)).decision).toBe(decision);
});

test.each([
  ["npm test -- --watch", "npm test*"],
  ["git status -s", "git status*"],
  ["cargo test parser", "cargo test*"],
  ["npm run test:unit a", "npm run test:unit*"],
  ["git diff HEAD", "git diff *"],
  ["npm run env", "npm run env"],
  ["node a.js", "node a.js"],
  ["sudo npm test", "sudo npm test"],
  ["cat .env", "cat .env"],
  ["npm test --script-shell=./a", "npm test --script-shell=./a"],
])("%j is offered %j, which allows it", async (command, pattern) => {
  const box = await sandbox({ files: { ".env": "" } });
  const { rules: allow } = await verdict(box, "ask", shell(false), { command });
  expect(allow).toEqual([`shell(${pattern})`]);
  expect(isNarrow(pattern)).toBe(true);
  expect((await verdict(box, "ask", shell(false), { command }, { allow })).decision).toBe("allow");
});

test("no pattern that runs any code counts as narrow", () => {
  const wide = "*|n*|node*|npx *|bash*|git*|git *|git s*|git diff*|git * status|npm run*|npm run *|find*|sudo *|env *";
  expect(wide.split("|").filter(isNarrow)).toEqual([]);
});

test("--auto and a project's mode change files unasked, and mode: read equals --read-only", async () => {
  const box = await sandbox({ script: [write("a"), "ok", write("b"), "ok"] });
  expect((await box.ask("--auto", "go")).code).toBe(0);
  box.configure({ mode: "read", projects: { [box.work]: { mode: "Auto" } } });
  expect((await box.ask("go")).code).toBe(0);
  expect(readdirSync(box.work).sort()).toEqual(["a", "b"]);
  const tools = async (...flags) => JSON.parse((await box.ask("--dry-run", ...flags, "go")).stdout).tools;
  const byFlag = await tools("--read-only");
  box.configure({ mode: "read" });
  expect(await tools()).toEqual(byFlag);
  expect(JSON.stringify(byFlag)).not.toContain('"write_file"');
});

test.each([
  [["ask", "--auto", "--read-only"], "--auto and --read-only cannot be used together"],
  [["ask", "--allow", "shell(ls"], '--allow "shell(ls" must be an effect'],
  [["ask", "--allow", "edit_fiel"], 'Did you mean "edit_file"?'],
  [["jobs", "add", "--allow", "bash(ls)"], 'Did you mean "shell"?'],
])("%j is a usage error", async (args, message) => {
  const box = await sandbox();
  expect(await box.run([...args, "go"])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(box.requests).toEqual([]);
});

test("a pause keeps its --allow, and its mode although the config is widened", async () => {
  const box = await sandbox({ script: [write("a"), write("b"), write("c")] });
  expect((await box.ask("--allow", "write_file(b)", "--allow", "edit_file", "go")).code).toBe(3);
  box.configure({ mode: "auto" });
  expect((await box.run(["approve"])).code).toBe(3);
  expect(readdirSync(box.work).sort()).toEqual(["a", "b"]);
});

test("a pause that names no mode goes on in ask mode", async () => {
  const box = await sandbox({ script: [write("a"), write("b")] });
  await box.ask("go");
  const entries = box.entries();
  delete entries.find(({ kind }) => kind === "pause").settings.widestMode;
  box.write(box.logPath(), jsonLines(entries));
  box.configure({ mode: "auto" });
  expect((await box.run(["approve"])).code).toBe(3);
  expect(box.exists("b")).toBe(false);
});

test.each([
  ["--auto", ["--auto"], "ask", "ask", true],
  ["--allow", ["--allow", "write_file"], "ask", "ask", true],
  ["a config that stays", [], "auto", "auto", true],
  ["a widened config", [], "ask", "auto", false],
  ["a narrowed config", [], "auto", "ask", false],
])("a job with %s", async (_, flags, before, after, writes) => {
  const box = await sandbox({ script: [write("a")], config: { mode: before } });
  await box.run(["jobs", "add", ...flags, "go"]);
  box.configure({ mode: after });
  await box.run(["watch", "--once"]);
  expect(box.requests.length).toBeGreaterThan(0);
  expect(box.exists("a")).toBe(writes);
});

test("a follow-up is held to the mode that booked it, and gets no --allow", async () => {
  const script = [call("schedule_followup", { prompt: "later", delay_minutes: 5 })];
  const box = await sandbox({ script, config: { followups: true } });
  await box.ask("--allow", "write_file", "go");
  const [{ settings }] = await box.json("jobs");
  expect(settings.widestMode).toBe("ask");
  expect(settings.allow).toBeUndefined();
});

test("a heartbeat does not act in auto mode without allow_actions", async () => {
  const box = await sandbox({
    script: [write("a")],
    config: { mode: "auto", heartbeat: { every: "1h", prompt: "go" } },
  });
  await box.run(["watch", "--once"]);
  expect(box.requests).toHaveLength(2);
  expect(box.exists("a")).toBe(false);
});

test.each([
  ["ask", "auto", false],
  ["auto", "ask", true],
])("a sub-agent has the library's mode %s, and not the configured %s", async (mode, configured, writes) => {
  const agents = { auto_spawn: [{ name: "ann", system_prompt: "Work.", tools: ["write_file"] }] };
  const box = await sandbox({ script: [write("a")], config: { mode: configured, agents } });
  const agent = await createAgent({ env: box.env, folder: box.work });
  onTestFinished(agent.close);
  await agent.agents.send("ann", "go", { mode });
  expect(box.requests).toHaveLength(2);
  expect(box.exists("a")).toBe(writes);
  await expect(agent.ask("go", { mode: "atuo" })).rejects.toThrow('Did you mean "auto"?');
});

async function chatIn(box) {
  const terminal = openTerminal(box, []);
  await terminal.sees("ask mode");
  const choose = async (label) => {
    const choice = new RegExp(`(\\d)\\. ${label}`);
    await terminal.sees(choice);
    await sleep(READING_TIME);
    await terminal.type(choice.exec(terminal.text())[1], ENTER);
  };
  return { terminal, choose };
}
const PROJECT = { ".git/HEAD": "ref: refs/heads/main\n" };

test("the first approval in a project offers auto mode, which holds in the running turn and is saved", async () => {
  const both = { calls: [...write("a").calls, ...write("b").calls] };
  const box = await sandbox({ files: PROJECT, script: [both, write("c"), "All done", write("d")] });
  const { terminal, choose } = await chatIn(box);
  await terminal.type("go", ENTER);
  await terminal.sees("Auto mode changes files");
  await choose("Yes, and auto mode");
  await terminal.sees(/All done[\s\S]* · auto/);
  expect((await box.ask("go")).code).toBe(0);
  expect(readdirSync(box.work).sort()).toEqual([".git", "a", "b", "c", "d"]);
});

test("auto mode is offered once, and a grant for edits covers both tools in the whole folder", async () => {
  const edit = call("edit_file", { path: "deep/a", old: "new", new: "newer" });
  const script = [write("deep/a"), edit, write("b"), write(".env")];
  const box = await sandbox({ files: PROJECT, script });
  const { terminal, choose } = await chatIn(box);
  await terminal.type("go", ENTER);
  await choose("Yes, for this chat");
  await terminal.sees(/may hold\s+secrets[\s\S]*No, and say why/);
  expect(terminal.text()).not.toContain("Yes, and auto mode");
  expect(box.read("deep/a")).toBe("newer\n");
  expect(box.exists("b")).toBe(true);
});

test("a command's rule can be edited, but not into one that runs any code", async () => {
  const box = await sandbox({ script: [call("shell", { command: "git status -s" }), "All done"] });
  const { terminal, choose } = await chatIn(box);
  await terminal.type("go", ENTER);
  await choose("Always, but edit it");
  await terminal.sees(/Commands to allow[\s\S]*git status\*/);
  await terminal.type(CUT_LINE, "git*", ENTER);
  await terminal.sees("That could run any code");
  await terminal.type(CUT_LINE, "git status -s*", ENTER);
  await terminal.sees("All done");
  expect(box.read("../agent/config.yaml")).toMatch(/allow:\n +- shell\(git status -s\*\)\n$/);
});

test("Shift+Tab and /mode change the mode, also for the turn that runs", async () => {
  let isNarrowed = false;
  const afterSwitch = () => until(() => isNarrowed).then(() => write("b"));
  const box = await sandbox({ script: [write("a"), afterSwitch, "All done"] });
  const { terminal } = await chatIn(box);
  await terminal.type(SHIFT_TAB);
  await terminal.sees("auto mode");
  await terminal.type("go", ENTER);
  await until(() => box.requests.length === 2);
  await terminal.type("/mode read", ENTER);
  await terminal.sees("This chat is in read mode");
  isNarrowed = true;
  await terminal.sees("All done");
  expect(readdirSync(box.work)).toEqual(["a"]);
  expect(box.exists("../agent/config.yaml")).toBe(false);
});
