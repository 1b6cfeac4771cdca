import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

async function resultOf(reply, files, config) {
  const box = await sandbox({ script: [reply], files, config });
  await box.ask("-y", "go");
  return { box, result: box.requests.at(-1).last.text };
}

const SOURCE = "// top\nfunction add(a, b) {\n\tconst sum = a + b;  \n\n\treturn sum; // “done”\n}\n";

test.each([
  ["function add(a, b) {\n    const sum = a + b;", /Line 3 differs in tabs and spaces/],
  ["\tconst sum = a + b;\n\n\treturn sum;", /Line 3 differs in blanks at its end/],
  ['\treturn sum; // "done"', /Line 5 differs in characters that look alike/],
  ["\tconst total = a + b;", /Line 3 differs: the file has/],
  ["function add(a, b) {\n\tconst sum = a + b;  \n\treturn sum; // “done”\n}", /Line 4 differs/],
])("a miss changes nothing and says what differs, and its lines work as the next old (%#)", async (old, message) => {
  const { box, result } = await resultOf(call("edit_file", { path: "a", old, new: "x" }), { a: SOURCE });
  expect(result).toMatch(message);
  expect(box.read("a")).toBe(SOURCE);
  box.server.script = [call("edit_file", { path: "a", old: result.split("exactly:\n")[1], new: "x" })];
  await box.ask("-y", "again");
  expect(box.requests.at(-1).last.text).toMatch(/^Edited/);
});

test.each([
  [{ old: "nothing like this at all", new: "x" }, /No lines are like it/],
  [{ old: "function plus(a, b) {", new: "function add(a, b) {" }, /new is there already, at line 2/],
  [{ old: "sum", new: "total" }, /2 times in a, at lines 3, 5/],
  [{ old: "sum", new: "total", all: true }, /2 places\), now at lines 3, 5\./],
  [{ old: "// top\n", new: "// one\n// two\n" }, /now at lines 1-2\./],
])("an edit's result names the lines (%#)", async (args, message) => {
  expect((await resultOf(call("edit_file", { path: "a", ...args }), { a: SOURCE })).result).toMatch(message);
});

test.each([
  ["read_file", { path: "a", offset: "2", limit: "1" }, /^b\n/],
  ["edit_file", { path: "a", old: "b", new: 5, all: "True" }, /^Edited/],
  ["read_file", JSON.stringify(JSON.stringify({ path: "a" })), /^a\nb/],
  [
    "read_file",
    { path: "a", offset: "two" },
    /offset must be of type integer, not string\. Send: {"path": string, "offset"\?: integer/,
  ],
  ["write_file", { path: "a" }, /"content" is missing/],
  ["write_file", { path: "a", content: ["one", "two"] }, /content must be of type string, not array/],
  ["shell", { command: ["ls", "-l"] }, /command must be of type string/],
])(
  "a malformed call is taken if it has one reading, and otherwise told what to send (%#)",
  async (name, args, message) => {
    expect((await resultOf(call(name, args), { a: "a\nb\nc\n" })).result).toMatch(message);
  },
);

test("content given as an object is written as JSON", async () => {
  const { box } = await resultOf(call("write_file", { path: "p.json", content: { name: "x" } }));
  expect(box.read("p.json")).toBe('{\n  "name": "x"\n}\n');
});

test("a sub-agent's spec may be an object, with any text in its prompt", async () => {
  const spec = { name: "critic", system_prompt: "Rule one: be brief: always" };
  expect((await resultOf(call("spawn_agent", { spec }), {}, { agents: {} })).result).toBe("critic");
});

test("the branch and the changes go with the message, and only when they are news", async () => {
  const box = await sandbox({ files: { a: "", b: "" } });
  const git = (...args) => execFileSync("git", args, { cwd: box.work, env: box.env, stdio: "ignore" });
  git("init", "-b", "trunk");
  for (const prompt of ["one", "two"]) await box.ask(prompt);
  git("checkout", "-b", "fix");
  await box.ask("three");
  expect(box.requests[2].messages.map(({ git: facts }) => facts)).toEqual([
    "on trunk, 2 paths with uncommitted changes",
    undefined,
    undefined,
    undefined,
    "on fix, 2 paths with uncommitted changes",
  ]);
  expect(box.requests[2].system).toBe(box.requests[0].system);
});

test("no program that a repository's config names is run to count its changes", async () => {
  const box = await sandbox({ files: { a: "one", ".gitattributes": "* filter=own\n" } });
  const git = (...args) => execFileSync("git", args, { cwd: box.work, env: box.env, stdio: "ignore" });
  git("init", "-b", "trunk");
  git("add", ".");
  git("config", "filter.own.clean", "touch ran; cat");
  box.write("a", "two");
  await box.ask("hi");
  expect(box.exists("ran")).toBe(false);
  expect(box.requests[0].last.git).toBe("on trunk");
});

test("only a piped turn is told so, the chat shares its prefix, and a default request is under 6,000 bytes", async () => {
  const box = await sandbox();
  await box.ask("one");
  const terminal = openTerminal(box, []);
  await terminal.sees("session default");
  await terminal.type("two", "\r");
  await until(() => box.requests.length === 2);
  const [piped, chatted] = box.requests;
  expect(piped.bytes).toBeLessThan(6000);
  expect(piped.last.isPiped).toBe(true);
  expect(chatted.last.isPiped).toBeUndefined();
  expect(chatted.body.messages.slice(0, 2)).toEqual(piped.body.messages);
  expect(chatted.body.tools).toEqual(piped.body.tools);
});
