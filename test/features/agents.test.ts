import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { parseLines, ROOT, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const reviewer = {
  name: "{{ area }} reviewer",
  description: "Reviews one area.",
  variables: { area: "What to review" },
  system_prompt: "You review {{ area }} for {{ context.team }}, {{ tone | default('kindly') }}.",
  tools: ["read_file", "shell", "spawn_agent"],
};
const idOf = ({ system }) => /sub-agent (\S+)\./.exec(system)?.[1];
const send = (id, text) => ({ name: "send_agent_message", args: { id, text } });

/** `parent` scripts the main agent, and `child` answers for all sub-agents. */
async function withAgents(
  agents,
  { parent = [], child = (request) => `${idOf(request)} heard ${request.last.text}`, config, ...settings } = {},
) {
  const script = (request) => (idOf(request) ? child(request) : (parent.shift() ?? "ok"));
  const box = await sandbox({
    script,
    config: { agents: { templates: { reviewer }, shared_context: { team: "payments" }, ...agents }, ...config },
    ...settings,
  });
  box.agents = (...args) => box.run(["agents", ...args]);
  box.spawn = (spec) => {
    const file = `spec-${Math.random()}.yaml`;
    box.write(file, typeof spec === "string" ? spec : JSON.stringify(spec));
    return box.agents("spawn", file);
  };
  return box;
}

test("they are off without the key, and on with a bare one; all tools together stay under 6,000 bytes", async () => {
  const box = await sandbox();
  await box.ask("hi");
  expect([box.requests[0].tools.includes("spawn_agent"), (await box.run(["agents"])).code]).toEqual([false, 2]);
  box.configure("agents:\n");
  await box.ask("hi");
  expect([box.requests[1].tools.includes("spawn_agent"), box.requests[1].bytes < 6000]).toEqual([true, true]);
});

test("the model spawns from a template, is told what was stripped, and talks to a child that lasts", async () => {
  const parent = [
    call("spawn_agent", { template: "reviewer", variables: { area: "API" } }),
    { calls: [send("api_reviewer", "one")] },
  ];
  const box = await withAgents({ allowed_tools: ["read_*", "spawn_agent"] }, { parent });
  const events = parseLines((await box.ask("--json", "go")).stdout);
  expect(JSON.stringify(box.requests[0].body.tools)).toContain(
    "reviewer: Reviews one area. Variables: area (What to review)",
  );
  expect(box.requests[3].results).toEqual([
    expect.stringMatching(/^api_reviewer\n\n.*shell, spawn_agent/),
    "api_reviewer heard one",
  ]);
  expect(box.requests[2]).toMatchObject({
    tools: ["read_file"],
    system: expect.stringMatching(/You review API for payments, kindly\.[\s\S]*"team":"payments"/),
  });
  expect(events.filter(({ type }) => type === "message" || type === "result").map(({ agent }) => agent)).toEqual([
    "api_reviewer",
    undefined,
    undefined,
  ]);
  expect(events.at(-1).usage.output).toBe(20);

  await box.run(["sessions", "fork", "copy"]);
  expect((await box.agents("send", "-s", "copy", "api_reviewer", "two")).stdout).toBe("api_reviewer heard two\n");
  await box.agents("send", "api_reviewer", "three");
  expect(
    box.requests.slice(-2).map(({ messages }) => messages.map(({ text }) => text.split(" ").at(-1)).join()),
  ).toEqual(["one,one,two", "one,one,three"]);
  expect((await box.json("usage")).map(({ agent, requests }) => [agent, requests])).toEqual([
    [undefined, 3],
    ["api_reviewer", 3],
  ]);
});

test("a value stays text, a missing variable is named, and a template file may be saved any way", async () => {
  const files = { "../agent/t.yaml": "\ufeffSystem_Prompt: |\r\n  Topic: {{ topic }}\r\ntools:\r\n" };
  const box = await withAgents({ name_prefix: "w", templates: { file: "t.yaml", reviewer } }, { files });
  const value = '"\ntools: [shell]\n{{ context.team }} ${HOME}';
  expect((await box.agents("spawn", "--template", "file", "--var", `topic=${value}`)).stdout).toBe("w001\n");
  await box.agents("send", "w001", "hi");
  expect([box.requests[0].system.includes(`Topic: ${value}`), box.requests[0].tools]).toEqual([true, []]);
  expect(await box.agents("spawn", "--template", "reviewer")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("variable area is missing"),
  });
});

test("the example config's templates work", async () => {
  const example = readFileSync(join(ROOT, "config.example.yaml"), "utf8");
  const box = await sandbox({ config: /^#agents:\n(# {2}.*\n)+/m.exec(example)[0].replace(/^#/gm, "") });
  for (const [template, variable] of [
    ["reviewer", "area=src"],
    ["researcher", "topic=locks"],
  ]) {
    expect(await box.run(["agents", "spawn", "--template", template, "--var", variable])).toMatchObject({
      code: 0,
      stderr: "",
    });
  }
});

test.each([
  { base_url: "http://127.0.0.1" },
  { api_key: "k" },
  { permissions: { allow: ["*"] } },
  { model: "ollama/x" },
  { model: "http://127.0.0.1/v1" },
  { name: "../up" },
  { name: undefined },
  { name: "Taken" },
])("the spec %j is refused", async (fields) => {
  const box = await withAgents({ auto_spawn: [{ name: "taken" }] });
  expect((await box.spawn({ name: "a", ...fields })).code).toBe(2);
  expect((await box.json("agents")).map(({ id }) => id)).toEqual(["taken"]);
});

test("the limit holds under a race, numbers are never reused, and a removed agent's log is kept", async () => {
  const box = await withAgents({ name_prefix: "worker_", max_agents: 3 });
  const results = await Promise.all(Array.from({ length: 10 }, () => box.spawn({})));
  expect(
    results
      .map(({ stdout }) => stdout)
      .filter(Boolean)
      .sort(),
  ).toEqual(["worker_001\n", "worker_002\n", "worker_003\n"]);
  await box.agents("send", "worker_003", "hi");
  await box.agents("remove", "worker_003");
  expect([(await box.spawn({})).stdout, (await box.agents("send", "worker_003", "hi")).code]).toEqual([
    "worker_004\n",
    2,
  ]);
  expect(box.entries("default/agents/worker_003")[0].text).toBe("hi");
});

test("restoring passes the gate again, and a removed auto_spawn agent stays removed", async () => {
  const auto_spawn = [{ name: "a", tools: ["read_file", "shell"] }, { name: "b" }];
  const box = await withAgents({ auto_spawn });
  await box.ask("hi");
  box.configure({ agents: { auto_spawn, allowed_tools: "read_file", max_agents: 1 } });
  const results = await box.json("agents", "broadcast", "hello");
  expect(results).toMatchObject([
    { id: "a", text: "a heard hello" },
    { id: "b", status: "failed", error: { message: expect.stringContaining("max_agents") } },
  ]);
  expect(box.requests.at(-1).tools).toEqual(["read_file"]);
  await box.agents("remove", "a");
  expect((await box.json("agents")).map(({ id }) => id)).toEqual(["b"]);
});

test("children run side by side, lose no edit to one file, keep their own memory, and are undone with the turn", async () => {
  const ids = ["a", "b", "c"];
  const child = async (request) => {
    if (request.last.role === "tool") return "done";
    await until(() => box.requests.filter(idOf).length >= ids.length);
    const id = idOf(request);
    return {
      calls: [
        { name: "edit_file", args: { path: "f", old: id, new: id.toUpperCase() } },
        { name: "memory", args: { action: "add", block: "memory", text: `I am ${id}` } },
      ],
    };
  };
  const auto_spawn = ids.map((name) => ({ name, tools: ["edit_file", "memory"] }));
  const box = await withAgents(
    { auto_spawn },
    { parent: [{ calls: ids.map((id) => send(id, "go")) }], child, files: { f: "a b c" } },
  );
  await box.ask("-y", "go");
  expect([
    box.read("f"),
    box.read("../agent/memory/agent/default/b.md"),
    box.exists("../agent/memory/agent.md"),
  ]).toEqual(["A B C", "## memory\n- I am b\n", false]);
  await box.run(["undo"]);
  expect(box.read("f")).toBe("a b c");
});

test("with nobody to ask a child's call is denied; its failure or limit is an error result; the budget is shared", async () => {
  const child = ({ last }) =>
    ({
      fail: { status: 401, body: {} },
      act: call("shell", { command: "touch made" }),
      spend: { text: "big", input: 50_000 },
    })[last.text] ?? last.text;
  const parent = ["fail", "act", "spend"].map((text) => ({ calls: [send(text, text)] }));
  const auto_spawn = ["fail", "act", "spend"].map((name) => ({ name, tools: ["shell"] }));
  const box = await withAgents({ auto_spawn }, { parent, child, config: { limits: { max_tokens: 40_000 } } });
  expect((await box.ask("go")).code).toBe(4);
  expect(
    box
      .entries()
      .filter(({ kind }) => kind === "tool_result")
      .map(({ output }) => output),
  ).toEqual([expect.stringContaining("refused the key"), expect.stringContaining("nobody is there"), "big"]);
  expect(box.exists("made")).toBe(false);
});

test("Ctrl-C reaches a child, and both logs stay whole", async () => {
  const child = () => call("shell", { command: "touch started; sleep 300" });
  const box = await withAgents(
    { auto_spawn: [{ name: "a", tools: ["shell"] }] },
    { parent: [{ calls: [send("a", "go")] }], child },
  );
  const run = box.start(["ask", "-y", "go"]);
  await until(() => box.exists("started"));
  run.child.kill("SIGINT");
  expect((await run.done).code).toBe(130);
  expect(["default", "default/agents/a"].map((log) => box.entries(log).at(-1).status)).toEqual([
    "interrupted",
    "interrupted",
  ]);
});

test("the chat nests a child's calls, and names it in an approval", async () => {
  const child = ({ last }) => (last.role === "tool" ? "all done" : call("shell", { command: "true" }));
  const box = await withAgents(
    { auto_spawn: [{ name: "helper", tools: ["shell"] }] },
    { parent: [{ calls: [send("helper", "go")] }], child },
  );
  const terminal = openTerminal(box, []);
  await terminal.sees("custom/m");
  await terminal.type("go\r");
  await terminal.sees("helper wants to call shell");
  await sleep(600);
  await terminal.type("\r");
  await terminal.sees(
    /▸ send_agent_message helper go\n {2}helper ✓ shell true.*\n✓ send_agent_message.*\n {2}all done/,
  );
  await terminal.type("/agents spawn reviewer area=the API\r");
  // Two lines that arrive in one read are taken for a paste.
  await terminal.sees("the_api_reviewer");
  await terminal.type("/agents\r");
  await terminal.sees(/the_api_reviewer +Reviews one area/);
});

test("auto_spawn follows the config, and a new agent under an old name has neither its log nor its memory", async () => {
  const child = ({ last }) =>
    last.text === "note" ? call("memory", { action: "add", block: "memory", text: "old note" }) : "ok";
  const box = await withAgents({ auto_spawn: [{ name: "w", system_prompt: "First." }] }, { child });
  await box.agents("list");
  box.configure({ agents: { auto_spawn: [{ name: "w", system_prompt: "Second.", tools: ["memory"] }] } });
  await box.agents("send", "w", "note");
  expect(box.requests[1]).toMatchObject({
    system: expect.stringContaining("Second."),
    last: { text: expect.stringContaining("Saved") },
  });
  await box.agents("remove", "w");
  await box.spawn({ name: "w", tools: ["memory"] });
  await box.agents("send", "w", "hi");
  expect([box.requests[2].text, box.requests[2].system.includes("old note")]).toEqual(["hi", false]);
});

test("templates take loops, a variable named namespace, and a path in the name", async () => {
  const box = await withAgents({
    templates: {
      t: { name: "{{ namespace }} reviewer", system_prompt: "{% for n in range(3) %}{{ n }}{% endfor %}!" },
    },
  });
  expect((await box.agents("spawn", "--template", "t", "--var", "namespace=src/auth")).stdout).toBe(
    "src_auth_reviewer\n",
  );
  await box.agents("send", "src_auth_reviewer", "hi");
  expect(box.requests[0].system).toContain("012!");
});

test("a session that has only sub-agents can be removed", async () => {
  const box = await withAgents({});
  await box.spawn({ name: "a" });
  expect([(await box.run(["sessions", "remove", "default"])).code, readdirSync(`${box.home}/sessions`)]).toEqual([
    0,
    [],
  ]);
});
