import { symlinkSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createRuntime } from "../../src/commands/create-runtime.ts";
import { allowAlways } from "../../src/commands/save-config.ts";
import { createAgent } from "../../src/library/create-agent.ts";
import { call } from "../support/fake-server.js";
import { withProjects } from "./world.ts";

const shown = async (box, folder, env = {}) => {
  const { stdout } = await box.run(["config", "show", "--json"], { cwd: box.path(folder), env });
  return Object.fromEntries(JSON.parse(stdout).map(({ key, ...rest }) => [key, rest]));
};

test("a project's settings lie between the file and the environment, and its lists add", async () => {
  const box = await withProjects();
  symlinkSync(box.path("a/shop"), box.path("../home/link"));
  box.configure(
    "thinking: low\npermissions: { allow: edit_file }\nprojects:\n  ~/link/:\n    Thinking: high\n    permissions: { allow: write_file }\n",
  );
  const inside = await shown(box, "a/shop/src");
  expect(inside.thinking).toEqual({ value: "high", source: expect.stringMatching(/yaml:5$/) });
  expect(inside["permissions.allow"].value).toEqual(["edit_file", "write_file"]);
  expect(inside["permissions.allow"].source).toMatch(/yaml:2 \+ .*yaml:6$/);
  expect((await shown(box, "a/shop", { AGENT_THINKING: "off" })).thinking.value).toBe("off");
  for (const folder of ["b/shop", "a/shop/tree", "."]) expect((await shown(box, folder)).thinking.value).toBe("low");
});

test("a fault in a project's settings names its line, and stops no other project", async () => {
  const box = await withProjects();
  for (const [rule, message] of [
    ["shel", 'yaml:4: the rule "shel"'],
    ["read(${UNSET}/x)", "needs the environment variable UNSET"],
  ]) {
    box.configure(
      `permissions: { deny: [write] }\nprojects:\n  ${box.path("a/shop")}:\n    permissions: { deny: ["${rule}"] }\n`,
    );
    expect((await box.runIn("a/shop", "ask", "hi")).stderr).toContain(message);
    expect((await box.runIn("b/shop", "ask", "hi")).code).toBe(0);
  }
});

test("a key that could never apply is reported", async () => {
  const box = await withProjects({ config: { projects: { shop: {} } } });
  expect((await box.ask("hi")).stderr).toContain("must be a folder's path");
  box.configure({ projects: { [box.path("a/shop/src")]: {} } });
  expect((await box.runIn("a/shop", "ask", "hi")).stderr).toContain("Name the project's root");
});

test("a secret of one project is masked in every other", async () => {
  const token = "made-up-Token-0123456789";
  const box = await withProjects({ script: [call("read_file", { path: "note" })] });
  box.write("b/shop/note", token);
  box.configure({ projects: { "~/other": { mcp_servers: { db: { command: "db", env: { DB_TOKEN: token } } } } } });
  await box.runIn("b/shop", "ask", "read");
  expect(box.requests.at(-1).results[0]).toMatch(/redacted/i);
  expect(JSON.stringify(await shown(box, "b/shop"))).not.toContain(token);
});

test("one program works in several projects at once, each with its own settings and memory", async () => {
  const box = await withProjects({
    script: ({ last }) =>
      last.role === "user" ? call("memory", { action: "add", block: "project", text: last.text }) : "ok",
  });
  const missing = { mcp_servers: { db: { command: [box.path("no-such-program")] } } };
  box.configure({ projects: { [box.path("a/shop")]: { system_prompt: "Speak of apples.", ...missing } } });
  const stored = {};
  const memory = {
    read: (scope) => stored[scope] ?? {},
    update: (scope, block, change) => Object.assign(stored, { [scope]: { [block]: change([]) } }),
  };
  const agent = await createAgent({ env: box.env, folder: box.work, memory });
  onTestFinished(agent.close);
  const warned = new Set();
  const onEvent = (name) => (event) => event.text?.includes("MCP server db") && warned.add(name);
  await Promise.all(
    ["b", "a"].map((name) => agent.ask(name, { folder: box.path(`${name}/shop`), onEvent: onEvent(name) })),
  );
  const sentFor = (name) => JSON.stringify(box.requests.find(({ text }) => text === name).body);
  expect(sentFor("a")).toContain("Speak of apples.");
  expect(sentFor("b")).not.toContain("Speak of apples.");
  expect([...warned]).toEqual(["a"]);
  expect(Object.keys(stored).sort()).toEqual(box.sessions().map((name) => `agent/${name}`));
});

test("Always saves under the project's own key, however that is spelt", async () => {
  const box = await withProjects();
  const before = `# mine\nprojects:\n  ${box.path("a/SHOP")}: {}\n  ${box.path("a/shop")}/: # here\n    thinking: low\n`;
  box.configure(before);
  await allowAlways(createRuntime({ env: box.env, folder: box.work }), ["shell(ls)"], box.path("a/shop/src"));
  expect(box.read("../agent/config.yaml")).toBe(`${before}    permissions:\n      allow:\n        - shell(ls)\n`);
});

test("the project block stays in its project and its scope, and is edited with the rest", async () => {
  const box = await withProjects({ script: [call("memory", { action: "add", block: "project", text: "uses pnpm" })] });
  await box.runIn("a/shop", "ask", "remember");
  const edit = { cwd: box.path("a/shop/src"), env: { EDITOR: "sed -i -e s/pnpm/yarn/ -e '/^## user/a - is Ada'" } };
  expect((await box.run(["memory", "edit"], edit)).stdout).toMatch(/is Ada\n\n## project .*\n- uses yarn/);
  const sentIn = async (folder, ...more) =>
    (await box.runIn(folder, "ask", "--dry-run", "--no-history", "hi", ...more)).stdout;
  expect(await sentIn("a/shop")).toContain("uses yarn");
  expect(await sentIn("a/shop", "--memory", "other")).not.toContain("uses yarn");
  expect(await sentIn("b/shop")).not.toContain("uses yarn");
  expect(await sentIn("b/shop")).toContain("is Ada");
  expect(await sentIn(".")).not.toContain("this project");
});
