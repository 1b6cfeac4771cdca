// What the manual of 0.1.0 told people to write must go on working. test/fixtures/manual-0.1 holds its examples.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { parseLines, ROOT } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const example = (name) => readFileSync(join(ROOT, "test/fixtures/manual-0.1", name), "utf8");
const CONFIGS = example("configs.yaml").split("---\n");

test("every command still has all its options", async () => {
  const box = await sandbox();
  for (const line of example("options.txt").trim().split("\n")) {
    const [command, options] = line.split(": ");
    const { stdout } = await box.run([...command.split(" "), "--help"]);
    expect(stdout).toContain(`Usage: agent ${command}`);
    expect(stdout.match(/(?<= )--?[\w-]+/g), command).toEqual(expect.arrayContaining(options.split(" ")));
  }
});

test("every config is still valid, and so is config.example.yaml with all its keys in use", async () => {
  const box = await sandbox();
  expect(CONFIGS).toHaveLength(10);
  for (const config of CONFIGS) {
    box.configure(config);
    expect(await box.run(["config", "show"]), config).toMatchObject({ code: 0, stderr: "" });
  }
});

test("the extension gives its tool, blocks a call and delivers", async () => {
  const box = await sandbox({
    config: "extensions: [./guard.mjs]",
    files: { "../agent/guard.mjs": example("guard.mjs") },
    script: [call("now"), call("shell", { command: "echo prod" }), "The report."],
  });
  await box.run(["jobs", "add", "Report."]);
  expect((await box.run(["watch", "--once"])).stdout).toMatch(/^The report\.$/m);
  expect(box.requests[2].results).toEqual([
    expect.stringContaining("GMT"),
    expect.stringContaining("Not in production."),
  ]);
});

test("events keep their fields", async () => {
  const script = [
    call("read_file", { path: "a" }, { reasoning: "Hm." }),
    call("shell", { command: "ls" }, { text: "Now." }),
  ];
  const box = await sandbox({ script, files: { a: "text" } });
  const events = parseLines((await box.ask("--json", "go")).stdout);
  const [text, number] = [expect.any(String), expect.any(Number)];
  const usage = { input: number, cached: number, output: number };
  for (const expected of [
    { type: "turn_start", turn: text, session: "default", model: "custom/m" },
    { type: "reasoning_delta", text: "Hm." },
    { type: "text_delta", text: "Now." },
    { type: "message", text: "Now.", phase: "commentary" },
    { type: "tool_call", id: text, name: "read_file", arguments: '{"path":"a"}' },
    { type: "tool_result", id: text, name: "read_file", output: "text", ms: number, status: "ok" },
    { type: "usage", model: "custom/m", usage },
    { type: "result", status: "awaiting_approval", text, usage, pause: { id: text, calls: [{ name: "shell" }] } },
  ])
    expect(events.find(({ type }) => type === expected.type)).toMatchObject(expected);
});

test("the chat still has all its commands", async () => {
  const terminal = openTerminal(await sandbox(), [], { rows: 100, columns: 140 });
  await terminal.sees("custom/m");
  await terminal.type("/help", "\r");
  const names =
    "model thinking new undo compact usage context session memory agents jobs inbox pending mcp config copy quit";
  for (const name of names.split(" ")) await terminal.sees(new RegExp(`/${name}\\b`));
});
