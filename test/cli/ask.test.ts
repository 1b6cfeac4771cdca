import { existsSync, readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { BIN, KEY, parseLines, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

test.each(PROTOCOLS)("%s: a tool round, with only the answer on stdout", async (protocol) => {
  const script = [call("read_file", { path: "a.txt" }, { text: "Looking.", reasoning: "hm" }), "It says hello."];
  const box = await sandbox({ protocol, script, files: { "a.txt": "hello" } });
  const { code, stdout, stderr } = await box.run(["ask", "what", "is it?"], { input: "\ufeffsome\r\nnotes\r\n" });
  expect([code, stdout]).toEqual([0, "It says hello.\n"]);
  expect(stderr).toMatch(/Looking\.\n· read_file a\.txt/);
  expect(box.requests[1].messages).toMatchObject([
    { text: "what is it?\n\nsome\nnotes" },
    { text: "Looking.", reasoning: "hm" },
    { text: "hello" },
  ]);
  expect(box.kinds()).toEqual(["user", "reasoning", "assistant", "tool_call", "tool_result", "assistant"]);
  expect(
    box
      .entries()
      .filter(({ phase }) => phase)
      .map(({ phase }) => phase),
  ).toEqual(["commentary", "final_answer"]);
  expect(box.requests[0].bytes).toBeLessThan(6000);
  expect([statSync(box.logPath()).mode & 0o777, statSync(box.home).mode & 0o777]).toEqual([0o600, 0o700]);
});

test.each(PROTOCOLS)("%s: later turns repeat the earlier bytes", async (protocol) => {
  const box = await sandbox({
    protocol,
    script: [call("search_files", {}, { reasoning: "r" })],
    config: { prompt_caching: false },
  });
  for (const prompt of ["one", "two", "three"]) await box.ask(prompt);
  const [earlier, later] = box.requests
    .slice(-2)
    .map(({ body: { messages, input, ...rest } }) => ({ list: messages ?? input, rest }));
  expect(later.rest).toEqual(earlier.rest);
  expect(JSON.stringify(later.list.slice(0, earlier.list.length))).toBe(JSON.stringify(earlier.list));
});

test("one log moves between protocols, with repeated and odd call ids", async () => {
  const box = await sandbox({
    script: ({ last }) =>
      last.role === "tool"
        ? "done"
        : { reasoning: "r", calls: [1, 2].map(() => ({ id: "functions.x:0", name: "search_files" })) },
  });
  for (const AGENT_PROTOCOL of [...PROTOCOLS, "chat"])
    expect((await box.run(["ask", "go"], { env: { AGENT_PROTOCOL } })).code).toBe(0);
  expect(box.requests.at(-1).results).toHaveLength(8);
});

test("--json prints events and ends with the result, on failure too", async () => {
  const box = await sandbox({
    script: [call("search_files"), "fine", { status: 401, body: { error: `bad key ${KEY}` } }],
  });
  const events = parseLines((await box.ask("--json", "hi")).stdout);
  expect(events.map(({ type }) => type)).toEqual([
    "turn_start",
    "usage",
    "tool_call",
    "tool_result",
    "text_delta",
    "message",
    "usage",
    "result",
  ]);
  expect(events.at(-1)).toMatchObject({ status: "completed", text: "fine", usage: { output: 10 } });
  for (const [args, code] of [
    [["hi"], 1],
    [["-t", "huge", "hi"], 2],
    [["--nonsense"], 2],
    [[], 2],
  ]) {
    const failed = await box.ask("--json", ...args);
    expect([failed.code, parseLines(failed.stdout).at(-1).status]).toEqual([code, "failed"]);
    expect(failed.stdout + failed.stderr).not.toContain(KEY);
  }
});

test("--quiet, --dry-run, --no-history, --session and --system", async () => {
  const box = await sandbox({ script: [call("search_files", {}, { text: "Looking." })] });
  const dry = await box.ask("--dry-run", "--system", "Be brief.", "hi");
  expect(JSON.parse(dry.stdout).messages[0].content).toContain("Be brief.");
  expect([box.requests, box.exists(box.home)]).toEqual([[], false]);
  expect(await box.ask("-q", "--no-history", "hi")).toMatchObject({ stdout: "ok\n", stderr: "" });
  expect(readdirSync(box.home)).toEqual(["usage"]);
  await box.ask("-s", "work", "first");
  await box.ask("second");
  expect(box.requests.at(-1).text).toBe("second");
  expect((await box.ask("-s", "../out", "hi")).code).toBe(2);
});

test("an idle stdin gets a hint, holds no lock, and is not dropped", async () => {
  const box = await sandbox();
  const slow = box.start(["ask", "first"], { input: true });
  await until(() => slow.stderr.includes("--no-stdin"));
  expect((await box.run(["ask", "-n", "second"], { input: true })).code).toBe(0);
  slow.child.stdin.end("late");
  await slow.done;
  expect(box.requests.at(-1).last.text).toBe("first\n\nlate");
});

test("neither ask -n nor its commands eat the rows of a loop", async () => {
  const box = await sandbox({
    script: ({ last }) => (last.role === "tool" ? "done" : call("shell", { command: "cat" })),
  });
  const loop = 'while read -r x; do "$0" "$1" ask -n -y "$x"; done';
  const { stdout } = await box.run([], { command: ["sh", "-c", loop, process.execPath, BIN], input: "a\nb\nc\n" });
  expect(stdout).toBe("done\n".repeat(3));
});

test.each(PROTOCOLS)(
  "%s: empty, refused and cut replies have their exit codes and leave a usable log",
  async (protocol) => {
    const cutCall = call("write_file", '{"path": "x", "cont', { stop: "length", text: "Writing" });
    const box = await sandbox({
      protocol,
      script: [{ reasoning: "only" }, { stop: "refused" }, { text: "Half an", stop: "length" }, cutCall],
    });
    const results = [];
    for (let turn = 0; turn < 5; turn++) results.push(await box.ask("-y", "hi"));
    expect(results.map(({ code, stdout }) => [code, stdout])).toEqual([
      [1, ""],
      [1, ""],
      [4, "Half an\n"],
      [4, "Writing\n"],
      [0, "ok\n"],
    ]);
    expect(box.exists("x")).toBe(false);
  },
);

test("with no model, three lines say how to get one; the demo needs none", async () => {
  const box = await sandbox({
    env: { AGENT_BASE_URL: "", AGENT_API_KEY: "", AGENT_PROTOCOL: "", AGENT_MODEL: "" },
    files: { "a.txt": "hello" },
  });
  const { code, stderr } = await box.ask("hi");
  expect([code, stderr.trimEnd().split("\n").length, box.exists(box.home)]).toEqual([2, 3, false]);
  expect((await box.ask("-m", "demo", "what does a.txt say?")).stdout).toMatch(/no language model[\s\S]*hello/);
});

test("on a terminal the answer streams, and escape codes are inert", async () => {
  const box = await sandbox({
    script: [{ pieces: ["Early \x1b]0;title\x07", ...Array(20).fill("."), "late"], pieceDelay: 100 }],
  });
  const terminal = openTerminal(box, ["ask", "hi"]);
  await terminal.sees("Early");
  expect(terminal.text()).not.toContain("late");
  expect(await terminal.exited).toBe(0);
  expect(terminal.text()).toBe(`Early ␛]0;title␇${".".repeat(20)}late`);
});

test("approval is asked on the terminal although stdin is a pipe", async () => {
  const box = await sandbox({
    script: [{ calls: ["touch a", "touch b"].map((command) => ({ name: "shell", args: { command } })) }],
  });
  const terminal = openTerminal(box, [], { command: ["sh", "-c", 'echo hi | "$0" "$1" ask', process.execPath, BIN] });
  await terminal.sees("touch a\nAllow?");
  await terminal.type("y\r");
  await terminal.sees("touch b\nAllow?");
  await terminal.type("no, not that\r");
  expect(await terminal.exited).toBe(0);
  expect([box.exists("a"), box.exists("b")]).toEqual([true, false]);
  expect(box.requests[1].results[1]).toContain("not that");
});

test("a reason that starts with the word no keeps it", async () => {
  const box = await sandbox({ script: [{ calls: [{ name: "shell", args: { command: "touch a" } }] }] });
  const terminal = openTerminal(box, ["ask", "hi"]);
  await terminal.sees("Allow?");
  await terminal.type("No new files please\r");
  await terminal.exited;
  expect(box.requests[1].results[0]).toContain("No new files please");
});

test.skipIf(!existsSync("/dev/full"))("an answer that cannot be written is a failure", async () => {
  const box = await sandbox();
  const { code, stderr } = await box.run([], {
    command: ["sh", "-c", '"$0" "$1" ask hi > /dev/full', process.execPath, BIN],
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining("ENOSPC")]);
});

test.each([
  [["histroy"], '"history"'],
  [["what is this?"], "agent ask"],
  [["-s", "work", "undo"], "Options go after"],
  [["sessions", "-s", "work", "fork", "copy"], "agent sessions fork [options]"],
  [["sessions", "delete", "work"], "agent sessions list|fork|remove"],
  [["jobs", "cancle", "x"], 'Did you mean "cancel"'],
  [["jobs", "add", "--bogus", "x"], "See: agent jobs add --help"],
  [["bogus", "--bogus"], "See: agent --help"],
  [["approve", "--arguments", "[1]"], "--arguments must be JSON"],
])("agent %j says what was meant", async (args, hint) => {
  expect(await (await sandbox()).run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) });
});
