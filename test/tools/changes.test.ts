import { linkSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createAgent } from "../../bin/library.mjs";
import { call } from "../support/fake-server.js";
import { KEY } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

const read = call("read_file", { path: "a" });
const write = (content) => call("write_file", { path: "a", content });
const edit = (old, fresh) => call("edit_file", { path: "a", old, new: fresh });
const lastResult = (box) => box.requests.at(-1).results.at(-1);
const agentFor = (box, options) => createAgent({ env: box.env, folder: box.work, ...options });

test("two processes that each make 30 edits to one file lose none", async () => {
  const script = ({ messages, results }) =>
    results.length < 30 ? edit("END", `${messages[0].text}${results.length}\nEND`) : "done";
  const box = await sandbox({ script, keeps: false, files: { a: "END" } });
  await Promise.all(["x", "y"].map((name) => box.ask("-y", "-s", name, name)));
  expect(new Set(box.read("a").split("\n")).size).toBe(61);
});

test("a write from a stale copy is refused, also in a later process, until the file is read again", async () => {
  const box = await sandbox({ script: [read, "ok", write("from the stale copy")], files: { a: "old" } });
  await box.ask("read it");
  box.write("a", "by hand");
  await box.ask("-y", "write it");
  expect(lastResult(box)).toMatch(/changed since you last saw it.*Read it again/);
  expect(box.read("a")).toBe("by hand");
  box.server.script = [read, write("by hand, and more"), edit("more", "yet more"), write("all mine")];
  await box.ask("-y", "again");
  expect(box.read("a")).toBe("all mine");
});

test("an edit beside the person's change works, and does not make a stale copy fresh", async () => {
  const byHand = () => {
    box.write("a", "one\ntwo\nby hand\n");
    return edit("one", "1");
  };
  const box = await sandbox({ script: [read, byHand, write("1\n2\n")], files: { a: "one\ntwo\n" } });
  await box.ask("-y", "go");
  expect(box.read("a")).toBe("1\ntwo\nby hand\n");
});

test("an attached file counts as seen, and saving it unchanged is no change", async () => {
  const box = await sandbox({ script: ["ok", write("first"), "ok", write("second")], files: { a: "old" } });
  await box.ask("-f", "a", "look");
  box.write("a", "old");
  await box.ask("-y", "write it");
  expect(box.read("a")).toBe("first");
  box.server.script = ["ok", write("stale")];
  await box.ask("-s", "other", "-f", "a", "look");
  box.write("a", "by hand");
  await box.ask("-s", "other", "-y", "write it");
  expect(box.read("a")).toBe("by hand");
});

test.each([write("new"), edit("old", "new")])(
  "a file that changes during the question is not written (%#)",
  async (reply) => {
    const box = await sandbox({ script: [reply], files: { a: "old" } });
    const approve = () => {
      box.write("a", "old, by hand");
      return true;
    };
    const agent = await agentFor(box, { approve });
    await agent.ask("go");
    await agent.close();
    expect(lastResult(box)).toContain("while the call waited for approval");
    expect(box.read("a")).toBe("old, by hand");
  },
);

test("the same holds across a pause, where two approved edits of one file both run", async () => {
  const twoEdits = { calls: [...edit("one", "1").calls, ...edit("two", "2").calls] };
  const box = await sandbox({ script: [twoEdits, "ok", write("new")], files: { a: "one two" } });
  await box.ask("edit");
  await box.run(["approve"]);
  expect(box.read("a")).toBe("1 2");
  await box.ask("-s", "other", "write");
  box.write("a", "by hand");
  await box.run(["approve", "-s", "other"]);
  expect(box.read("a")).toBe("by hand");
});

test.each([
  [
    call("shell", { command: "rm -r build", cwd: "sub" }),
    /no argument "cwd".*Send: {"command": string, "timeout_seconds"\?: number/,
  ],
  [call("write_file", { path: "a", content: "more", append: true }), /no argument "append"/],
  [call("read_file", { path: "a", ofset: 2 }), /did you mean "offset"/],
  [call("read_file", { path: "a", offset: -5 }), /cannot be negative/],
  [call("memory", { action: "add", block: "memory", text: "new", old: "old" }), /add takes no old/],
])("an argument that would be ignored is an error, before any approval (%#)", async (reply, message) => {
  const box = await sandbox({ script: [reply], files: { a: "old", "build/kept": "" } });
  expect((await box.ask("go")).code).toBe(0);
  expect(lastResult(box)).toMatch(message);
  expect(box.read("a")).toBe("old");
});

test("text that is not ASCII is not put into a Windows-1252 file, and ASCII is", async () => {
  const script = [edit("plain", "é"), edit("plain", "simple"), write("caf\ufffd")];
  const box = await sandbox({ script, files: { a: Buffer.from("café plain", "latin1") } });
  await box.ask("-y", "go");
  expect(box.requests.at(-1).results).toMatchObject(
    [/not UTF-8/, /^Edited/, /would destroy/].map((each) => expect.stringMatching(each)),
  );
  expect(readFileSync(box.path("a"), "latin1")).toBe("café simple");
});

test.each(["utf8", "utf16le"])("writing and editing keep CRLF, the byte order mark and %s", async (encoding) => {
  const box = await sandbox({ script: [write("é\nb\n"), edit("b", "ü\nc")] });
  writeFileSync(box.path("a"), "\ufeffone\r\ntwo\r\n", encoding);
  await box.ask("-y", "go");
  expect(readFileSync(box.path("a"), encoding)).toBe("\ufeffé\r\nü\r\nc\r\n");
});

test("a policy is asked once for each call, and the rules see a link that an earlier call made", async () => {
  const calls = [...call("shell", { command: "ln -s private a" }).calls, ...read.calls];
  const box = await sandbox({ script: [{ calls }], files: { private: "pay" } });
  const judged = [];
  const permissions = { allow: ["shell(ln *)"], deny: ["read(private)"] };
  const agent = await agentFor(box, { config: { permissions }, policy: ({ name }) => void judged.push(name) });
  await agent.ask("go");
  await agent.close();
  expect(judged).toEqual(["shell", "read_file"]);
  expect(lastResult(box)).toContain("Denied");
});

test.each(PROTOCOLS)("%s: arguments nested 5,000 deep meet a stated limit, and later turns work", async (protocol) => {
  const deep = `{"path":${"[".repeat(5000)}${"]".repeat(5000)}}`;
  const box = await sandbox({ protocol, script: [call("read_file", deep)] });
  expect((await box.ask("go")).code).toBe(0);
  expect(lastResult(box)).toContain("more than 64 levels");
  expect((await box.ask("next")).code).toBe(0);
  expect((await box.run(["history", "--search", "path"])).code).toBe(0);
});

test("a key that lies across the cut of a long line is not sent in parts", async () => {
  const columns = [0, 130, 140];
  const script = [{ calls: columns.map((column) => ({ name: "read_file", args: { path: "a", column } })) }];
  const files = { a: `${"x".repeat(125)}${KEY}${"y".repeat(300)}` };
  const box = await sandbox({ script, files, config: { limits: { tool_output_bytes: 256 } } });
  await box.ask("go");
  for (const page of box.requests[1].results) expect(page).toMatch(/^x*\*+y*\n/);
});

test("a pattern in a schema that backtracks for ever is stopped", async () => {
  const files = { "schema.json": JSON.stringify({ type: "string", pattern: "^(a+)+$" }) };
  const box = await sandbox({ files, script: [`"${"a".repeat(60)}!"`] });
  expect(await box.ask("--schema", "schema.json", "go")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("too long"),
  });
});

test.each([write("new"), edit("old", "new")])(
  "a change reaches only the named hard link, and says so (%#)",
  async (reply) => {
    const box = await sandbox({ script: [reply, edit("new", "newer")], files: { a: "old" } });
    linkSync(box.path("a"), box.path("../home/backup"));
    await box.ask("-y", "go");
    expect(box.read("a")).toBe("newer");
    expect(box.read("../home/backup")).toBe("old");
    const [first, second] = box.requests.at(-1).results;
    expect(first).toContain("1 other hard link, where the old content stays");
    expect(second).not.toContain("hard link");
  },
);

test("in a file with mixed line ends, each replacement gets the line end of its own line", async () => {
  const reply = call("edit_file", { path: "a", old: "x", new: "1\n2", all: true });
  const box = await sandbox({ script: [reply], files: { a: "x\nx\r\nx\n" } });
  await box.ask("-y", "go");
  expect(box.read("a")).toBe("1\n2\n1\r\n2\r\n1\n2\n");
});

test.each([
  ["one\ntwo  \nthree\n", "two\n", "Line 2 differs in blanks at its end"],
  ["one\n  two\nthree\n", "\ntwo", "Line 2 differs in its blanks"],
  ["one\rtwo\rthree\r", "two\n", 'the file has "one\\rtwo'],
])("a miss next to a line break in old names the real difference: %j", async (a, old, words) => {
  const box = await sandbox({ script: [edit(old, "2")], files: { a } });
  await box.ask("-y", "go");
  expect(lastResult(box)).toContain(words);
  expect(box.read("a")).toBe(a);
});
