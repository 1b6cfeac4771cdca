import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { BIN, plainTurns, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const [ESC, UP, DOWN, LEFT, BACKSPACE] = ["\x1b", "\x1b[A", "\x1b[B", "\x1b[D", "\x7f"];
/** In this form, lines that a busy machine delivers in one read are not taken for a paste. */
const ENTER = "\x1b[13u";
const ctrl = (letter) => String.fromCharCode(letter.charCodeAt(0) - 96);
const occurrences = (text, part) => text.split(part).length - 1;
const READING_TIME = 600;

async function chat(settings, options, args = []) {
  const box = await sandbox(settings);
  const terminal = openTerminal(box, args, options);
  await terminal.sees(/(custom\/m|no model) · /);
  /** Sends a line, and gives the request that it led to once the turn is over. */
  terminal.send = async (...keys) => {
    const before = box.requests.length;
    await terminal.type(...keys, ENTER);
    await until(() => box.requests.length > before, terminal.text);
    await until(() => !existsSync(`${box.logPath()}.lock`));
    await terminal.sees("Ask anything");
    return box.requests[before];
  };
  return { box, terminal };
}

test("with no terminal it points to ask", async () => {
  expect(await (await sandbox()).run([])).toMatchObject({ code: 2, stderr: expect.stringContaining("agent ask") });
});

test("it opens on the last turns, runs one, and puts the terminal back, also when CI is set", async () => {
  const answer = "# Title\n\n- **bold** [link](http://x.test)\n\n| a | b |\n|---|--:|\n| one | 2 |";
  const script = [call("read_file", { path: "a.txt" }, { text: "Looking.", reasoning: "secret thought" }), answer];
  const { terminal } = await chat(
    { log: plainTurns(10), script, files: { "a.txt": "whole output" } },
    { env: { CI: "true" } },
  );
  expect(terminal.text().match(/question \d/g)).toEqual(["question 7", "question 8", "question 9"]);
  await terminal.send("go");
  expect(terminal.text()).toMatch(
    /› go\n\n│ Looking\.\n\n✓ read_file a\.txt · 1 line\n\nTitle\n\n• bold link \(http:\/\/x\.test\)\n\na {4}b\n─── {2}─\none {2}2\n/,
  );
  expect(terminal.text()).not.toMatch(/secret thought|whole output/);
  await terminal.type(ctrl("o"), ctrl("o"));
  await terminal.sees("whole output");
  await terminal.type(ctrl("d"));
  expect(await terminal.exited).toBe(0);
  expect(terminal.emulator.modes.bracketedPasteMode).toBe(false);
  expect(terminal.text()).toMatch(/whole output$/);
});

test("a 300-line code block streams into 80x24: each line once, unbroken, with the scrollback kept", async () => {
  const lines = Array.from({ length: 300 }, (_, n) => `  const v${n} = "${"x".repeat(n % 7 ? 5 : 120)}"; // ${n}`);
  const { terminal } = await chat({
    log: plainTurns(1),
    script: [{ text: `\`\`\`js\n${lines.join("\n")}\n\`\`\`\nDone.`, pieceDelay: 2 }],
  });
  await terminal.send("go");
  expect(terminal.text()).toContain(`› go\n\n\`\`\`js\n${lines.join("\n")}\n\`\`\`\nDone.\n`);
  expect(occurrences(terminal.text(), "v17 ")).toBe(1);
  expect(occurrences(terminal.text(), "question 0")).toBe(1);
  expect(terminal.raw).not.toMatch(/\x1b\[[23]J/);
  expect(terminal.raw).toContain("\x1b[35mconst");
});

test("turns from another process appear live, marked, and are sent on; idle, it paints nothing", async () => {
  const { box, terminal } = await chat({ script: ["mine", call("search_files"), "theirs"] });
  await terminal.send("one");
  await box.ask("from a script");
  await terminal.sees(/from another process ──\n› from a script\n\n· search_files · nothing found\n\ntheirs/);
  expect((await terminal.send("two")).text).toContain("theirs");
  for (const part of ["mine", "theirs", "› two"]) expect(occurrences(terminal.text(), part), part).toBe(1);
  await sleep(300);
  const painted = terminal.raw.length;
  await sleep(1000);
  expect(terminal.raw.length).toBe(painted);
});

test("a long paste in pieces folds, and is one message sent only on Enter", async () => {
  const { box, terminal } = await chat();
  const text = Array.from({ length: 200 }, (_, n) => `line ${n}`).join("\r");
  await terminal.type("see ", `\x1b[200~${text.slice(0, 500)}`, `${text.slice(500)}\x1b[2`, "01~");
  await terminal.sees("› see [paste #1: 200 lines]");
  expect(box.requests).toEqual([]);
  expect((await terminal.send()).last.text).toBe(`see ${text.replaceAll("\r", "\n")}`);
});

test("wide and joined characters, the ways to a new line, and readline keys", async () => {
  const { terminal } = await chat();
  await terminal.type("日本e\u0301");
  await until(() => terminal.emulator.buffer.active.cursorX === 7);
  await terminal.type(LEFT, LEFT);
  await until(() => terminal.emulator.buffer.active.cursorX === 4);
  const edits = [
    ctrl("e"),
    "👨‍👩‍👧",
    BACKSPACE,
    BACKSPACE,
    "\x1b[13;2u",
    "a",
    "\x1b[27;2;13~",
    "b",
    "\x1b\r",
    "c",
    "\n",
    "one two",
    ctrl("w"),
    ctrl("a"),
    ctrl("y"),
    " ",
    "\x1bf",
    ctrl("k"),
  ];
  expect((await terminal.send(...edits)).last.text).toBe("日本\na\nb\nc\ntwo one");
});

test("earlier prompts with Up and Ctrl+R, the editor, @paths and !commands", async () => {
  const files = { "docs/my notes.txt": "attached words", edit: 'echo " edited" >> "$1"' };
  const { terminal } = await chat({ log: plainTurns(3), files }, { env: { EDITOR: "sh edit" } });
  expect((await terminal.send(UP, UP, UP, DOWN)).last.text).toBe("question 1");
  expect((await terminal.send(ctrl("r"), "ion 0", ENTER)).last.text).toBe("question 0");
  await terminal.type("draft", ctrl("g"));
  await terminal.sees("› draft edited");
  expect((await terminal.send(" @do", "\t", "\t")).last.text).toMatch(
    /^draft edited @"docs\/my notes.txt"\n[\s\S]*attached words/,
  );
  await terminal.type("!echo $((6 * 7))", ENTER);
  await terminal.sees("  42");
  expect((await terminal.send("and?")).last.text).toMatch(/<output>\n42\n<\/output>\n.*\n\nand\?$/);
});

test("messages queue during a turn; Esc stops it and gives them back; Ctrl+C clears, then quits", async () => {
  const { box, terminal } = await chat(
    { script: [{ text: "slow", delay: 700 }, "next", call("shell", { command: "echo live; sleep 300" })] },
    {},
    ["-y"],
  );
  await terminal.type("one", ENTER, "two", "\t");
  await terminal.sees(/slow\n\n› two\n\nnext/);
  await terminal.type("three", ENTER, "four", "\t");
  await terminal.sees(/ {2}live\nqueued: four/);
  await terminal.type(ESC);
  await terminal.sees(/Stopped\.[\s\S]*› four/);
  expect(box.requests).toHaveLength(3);
  await terminal.type(ctrl("c"));
  await terminal.sees("Ask anything");
  await terminal.type(ctrl("c"));
  expect(await terminal.exited).toBe(0);
});

test("approvals: inert detail, for this chat, no with a reason, and always", async () => {
  const shell = (command) => call("shell", { command });
  const script = [
    shell("echo '\x1b[2Ja' >/dev/null"),
    shell("echo '\x1b[2Ja' >/dev/null"),
    call("write_file", { path: "f", content: "new\n" }),
    shell("touch kept"),
  ];
  const config =
    "\ufeff# mine\r\npermissions:\r\n    allow:   # these\r\n      - 'shell(ls)'\r\n\r\nlimits: {max_steps:   9}\r\n";
  const { box, terminal } = await chat({ script, config });
  const answer = async (question, ...keys) => {
    await terminal.sees(question);
    await sleep(READING_TIME);
    await terminal.type(...keys);
  };
  await terminal.type("go", ENTER);
  await answer("echo '␛[2Ja'", "2", ENTER);
  await answer("  1 + new", "no, not now", ENTER);
  await answer("  touch kept", DOWN, DOWN, ENTER);
  await terminal.sees(/\nok\n/);
  expect(box.requests.at(-1).results[2]).toContain("not now");
  expect(box.exists("f"), "the denied write").toBe(false);
  expect(box.exists("kept"), "the allowed command").toBe(true);
  expect(box.read("../agent/config.yaml")).toBe(
    `${config}projects:\r\n  ${box.work}:\r\n    permissions:\r\n      allow:\r\n        - shell(touch kept)\r\n`,
  );
});

test("typing 'yes and' as an approval appears approves nothing and keeps the draft", async () => {
  const { box, terminal } = await chat({ script: [call("shell", { command: "touch made" }, { delay: 200 })] });
  await terminal.type("go", ENTER, "y");
  await terminal.sees("Allow it?");
  await terminal.type("e", "s");
  await sleep(READING_TIME);
  await terminal.type(" and 1");
  await terminal.sees("› yes and 1");
  await terminal.type(ENTER);
  await terminal.sees("steering: yes and 1");
  expect(box.exists("made")).toBe(false);
});

test("slash commands", async () => {
  const { terminal } = await chat({ models: [{ id: "m" }, { id: "big" }] });
  await terminal.type("/help", ENTER);
  await terminal.sees("/thinking LEVEL");
  expect((await terminal.send("/thinking high just once")).body.reasoning_effort).toBe("high");
  await terminal.type("/mod", ENTER, ENTER);
  await terminal.sees("custom/big");
  await terminal.type("bi", ENTER);
  await terminal.sees("custom/big · ");
  expect((await terminal.send("plain")).body).toSatisfy(
    ({ model, reasoning_effort }) => model === "big" && !reasoning_effort,
  );
  await terminal.type("/thinking low", ENTER, "/copy", ENTER, "/config show", ENTER);
  await terminal.sees(/limits\.max_steps[\s\S]*thinking low/);
  await until(() => terminal.raw.includes(`\x1b]52;c;${btoa("ok")}`));
  await terminal.type("/qiut", ENTER);
  await terminal.sees('"/quit"');
  await terminal.type(ctrl("u"), "/quit", ENTER);
  expect(await terminal.exited).toBe(0);
});

test("a broken config sends nothing and keeps the draft; once mended it takes effect", async () => {
  const { box, terminal } = await chat();
  box.configure("thinkng: low\n");
  await terminal.type("my message", ENTER);
  await terminal.sees(/✗[\s\S]*thinkng[\s\S]*› my message/);
  expect(box.requests).toEqual([]);
  box.configure("system_prompt: Be mended.\n");
  expect(await terminal.send()).toMatchObject({
    last: { text: "my message" },
    system: expect.stringContaining("Be mended."),
  });
});

test("the first run checks a server, and only then writes the config", async () => {
  const { box, terminal } = await chat({
    env: { AGENT_BASE_URL: "", AGENT_API_KEY: "", AGENT_PROTOCOL: "", AGENT_MODEL: "" },
  });
  const tryAddress = async (address) => {
    await terminal.sees("No model is set up");
    await terminal.type("local", ENTER, "LM", ENTER, address, ENTER);
  };
  await tryAddress(`${box.server.origin}/wrong`);
  await terminal.sees("✗");
  expect(box.exists("../agent/config.yaml")).toBe(false);
  await tryAddress(box.server.origin.slice(7));
  await terminal.sees("Which model?");
  await terminal.type(ENTER);
  await terminal.sees("lmstudio/m · ");
  expect((await box.ask("hi")).stdout).toBe("ok\n");
});

test("NO_COLOR, 40 columns and resizing leave one live area", async () => {
  const { terminal } = await chat(
    { script: ["Some **words** that need more than one row of forty columns."] },
    { columns: 70, env: { NO_COLOR: "1" } },
  );
  await terminal.type("a draft that is longer than forty columns are wide");
  // A frame that is still on its way would be drawn for the old width.
  await terminal.sees(/columns are wide\n\ncustom\/m .* tokens$/);
  terminal.resize(40, 12);
  await terminal.sees("forty \n  columns".replace(" \n", "\n"));
  await terminal.send();
  await terminal.sees(
    /\nSome words that need more than one row\nof forty columns\.\n\n─{40}\n› .*\n\ncustom\/m · ask · default · [\d.]+k?$/,
  );
  expect(occurrences(terminal.text(), "─")).toBe(40);
  expect(terminal.raw).not.toMatch(/\x1b\[[1-9][\d;]*m/);
});

test("a light background gets the light theme", async () => {
  const { terminal } = await chat();
  await terminal.type("\x1b]11;rgb:ffff/ffff/ffff\x1b\\", "x");
  await terminal.sees("› x");
  expect(terminal.raw).toContain("\x1b[34m›");
});

test("Ctrl+Z and SIGTERM put the terminal back", async () => {
  const box = await sandbox();
  const terminal = openTerminal(box, [], { command: ["sh", "-i"], env: { PS1: "ready> " } });
  await terminal.type(`sh -c 'echo $$ > pid; exec "${process.execPath}" "${BIN}"'\r`);
  await terminal.sees("custom/m");
  await terminal.type("kept", ctrl("z"));
  await terminal.sees("Stopped");
  expect(terminal.raw.lastIndexOf("\x1b[<u")).toBeGreaterThan(terminal.raw.lastIndexOf("\x1b[>5u"));
  await terminal.type("fg\r");
  await terminal.sees("› kept");
  process.kill(Number(box.read("pid")), "SIGTERM");
  await until(() => terminal.raw.lastIndexOf("\x1b[<u") > terminal.raw.lastIndexOf("\x1b[>5u"));
  await terminal.type("echo code $?\r");
  await terminal.sees("code 143");
});

test("agent models and agent doctor", async () => {
  const box = await sandbox({ models: [{ id: "m", context_length: 8192 }] });
  expect((await box.run(["models"])).stdout).toBe("custom/m  8,192 tokens\n");
  expect((await box.json("doctor")).filter(({ ok }) => ok).map(({ check }) => check)).toEqual([
    "config",
    "tools and rules",
    "sandbox",
    "key",
    "server",
    "model",
    "state",
  ]);
  expect(await box.run(["doctor", "-m", "n"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAULT model: .*"custom\/m"/),
  });
  box.server.close();
  expect(await box.run(["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAULT server: .*nothing is listening/),
  });
});

test.each([
  ["a message that starts with a digit", ["3", " things", ENTER]],
  ["a pasted digit", ["\x1b[200~1\x1b[201~", ENTER]],
  ["a draft from the editor", [ctrl("g"), () => sleep(900), ENTER]],
  ["arrows in a draft of two lines", ["a", "\n", "b", UP, DOWN, ENTER]],
])("%s does not answer an approval", async (_, keys) => {
  const { box, terminal } = await chat(
    { script: [call("shell", { command: "touch made" })] },
    { env: { EDITOR: "echo words >" } },
  );
  await terminal.type("go", ENTER);
  await terminal.sees("Allow it?");
  await sleep(READING_TIME);
  for (const key of keys) await (typeof key === "string" ? terminal.type(key) : key());
  await terminal.sees("steering: ");
  expect(box.exists("made")).toBe(false);
});

test("an approval waits for an open picker, and fits a tiny window", async () => {
  const { box, terminal } = await chat({ script: [call("shell", { command: "touch made" }, { delay: 400 })] });
  await terminal.type("go", ENTER, "/thinking", ENTER);
  await terminal.sees("wants to call shell");
  await sleep(READING_TIME);
  await terminal.type(DOWN, DOWN, DOWN, ENTER);
  await terminal.sees(/Thinking is low[\s\S]*Allow it/);
  terminal.resize(30, 6);
  await terminal.sees(/Allow it.*\n❯ 1\. Yes, once\n.*\n.*\n› .*$/);
  expect(box.exists("made")).toBe(false);
  expect(terminal.raw).not.toMatch(/\x1b\[[23]J/);
});

test("a folded paste stays whole, an unmarked one is not sent, and a failed turn gives the queue back", async () => {
  const { box, terminal } = await chat({ script: ["ok", { status: 401, body: {}, delay: 300 }] });
  const pasted = "line\n".repeat(30);
  expect((await terminal.send("x ", `\x1b[200~${pasted}\x1b[201~`, ctrl("a"), "\x1bf", "\x1bf", "Z")).last.text).toBe(
    `x ${pasted}Z`,
  );
  await terminal.type("one\r!touch made\r");
  await terminal.sees("› one\n  !touch made");
  await terminal.type(ENTER, "queued", "\t");
  await terminal.sees(/refused the key[\s\S]*› queued/);
  expect(box.requests).toHaveLength(2);
  expect(box.exists("made")).toBe(false);
});

test("keys are not doubled after two redraws at once, a removed session is still followed, and SIGTERM ends a picker", async () => {
  const { box, terminal } = await chat({ log: plainTurns(5) });
  await terminal.type(ctrl("l") + ctrl("l"), "abc");
  await terminal.sees("› abc\n");
  await box.run(["sessions", "remove", "default"]);
  await sleep(200);
  await box.ask("afresh");
  await terminal.sees("› afresh");
  await terminal.type(ctrl("u"), "/session", ENTER);
  await terminal.sees("Type to narrow");
  terminal.child.kill("SIGTERM");
  expect(await terminal.exited).toBe(143);
});
