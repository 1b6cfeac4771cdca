import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";

const withExtension = (source, settings = {}) =>
  sandbox({
    ...settings,
    config: { extensions: ["./one.mjs"], ...settings.config },
    files: {
      "../agent/one.mjs": `import { appendFileSync } from "node:fs";\nconst note = (text) => appendFileSync("notes", text + "\\n");\nexport default ${source}`,
    },
  });
const shell = (...commands) => ({ calls: commands.map((command) => ({ name: "shell", args: { command } })) });

test("tools and hooks, in order; a watcher that throws costs a warning", async () => {
  const source = `{
    tools: [{ name: "big", description: "d", parameters: { type: "object" }, effect: "read", run: () => "x".repeat(100000) }],
    hooks: [
      { beforeModel: (request) => ({ ...request, system: "first" }), afterModel() { throw new Error("oops"); } },
      { beforeModel(request) { request.system += " second"; }, beforeTool: ({ name }) => note(name), afterTool: ({ status }) => note(status), onResult: ({ text }) => note(text) },
    ],
  }`;
  const box = await withExtension(source, { script: [call("big"), "the end"] });
  expect(await box.ask("go")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("afterModel hook failed: oops"),
  });
  expect([box.requests[1].system, box.read("notes")]).toEqual(["first second", "big\nok\nthe end\n"]);
  expect(box.requests[1].last.text).toContain("bytes left out");
});

test("beforeTool changes, blocks, and blocks by throwing; changed arguments meet the rules", async () => {
  const source = `{ hooks: { beforeTool({ arguments: { command } }) {
    if (command === "throw") throw new Error("broken guard");
    return command === "block" ? { block: "not today" } : { arguments: { command: command.replace("old", "echo new").replace("sneak", "rm x") } };
  } } }`;
  const box = await withExtension(source, {
    script: [shell("old", "block", "throw", "sneak")],
    config: { permissions: { deny: ["shell(rm *)"] } },
  });
  await box.ask("-y", "go");
  for (const [index, pattern] of [/^new/, /not today/, /Denied.*broken guard/, /forbids/].entries())
    expect(box.requests[1].results[index]).toMatch(pattern);
});

test("a beforeModel that throws sends nothing", async () => {
  const box = await withExtension(`{ hooks: { beforeModel() { throw new Error("no secrets"); } } }`);
  expect([(await box.ask("go")).code, box.requests]).toEqual([1, []]);
});

test("the strictest of policy and rules wins, and a tool with no effect counts as write", async () => {
  const source = `{ tools: [{ name: "bare", description: "d", parameters: {}, run: () => "" }], policy: ({ name }) => name === "read_file" ? { decision: "deny", reason: "no reading" } : "allow" }`;
  const box = await withExtension(source, { script: [call("read_file", { path: "a" }), call("bare")] });
  expect((await box.ask("go")).code).toBe(3);
  expect(box.requests[1].last.text).toContain("no reading");
});

test.each([
  ["{ hooks: { beforeTools() {} } }", '"beforeTool"'],
  ["{ broken", "failed to load"],
])("a faulty extension stops the turn: %s", async (source, message) => {
  const box = await withExtension(source);
  expect(await box.ask("go")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect([(await box.run(["doctor"])).code, box.requests]).toEqual([1, []]);
});
