import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { isRunning, ROOT, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const official = (name) => join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const everything = { command: process.execPath, args: [official("everything")], env: { GIVEN: "yes" } };

test("the official servers over stdio: rules, the overflow guard, images, and no key", async () => {
  const box = await sandbox({ files: { big: "line\n".repeat(20_000) } });
  box.configure({
    mcp_servers: { all: everything, fs: { command: [process.execPath, official("filesystem"), box.work] } },
    permissions: { allow: ["mcp__all__*", "mcp__fs__read_*"] },
  });
  const calls = [
    ["all__echo", { message: "hi" }],
    ["all__get-env"],
    ["all__get-tiny-image"],
    ["fs__read_text_file", { path: box.path("big") }],
    ["fs__read_text_file", { path: "/etc/passwd" }],
  ];
  box.server.script = [
    { calls: calls.map(([name, args]) => ({ name: `mcp__${name}`, args })) },
    call("mcp__fs__write_file", { path: box.path("made"), content: "" }),
  ];
  expect((await box.ask("go")).code).toBe(3);
  const { results, last } = box.requests[1];
  for (const [index, pattern] of [/Echo: hi/, /"GIVEN": "yes"/, /\[Image\]/, /bytes left out/, /denied/].entries())
    expect(results[index]).toMatch(pattern);
  expect(results[1]).not.toContain('"AGENT_API_KEY":');
  expect(last.images).toBe(1);
  expect(box.exists("made")).toBe(false);
});

test("Streamable HTTP, behind a loopback server of our own", async () => {
  const box = await sandbox({ script: [call("mcp__web__echo", { message: "over http" })] });
  const probe = createServer();
  await new Promise((resolve) => probe.listen(0, "127.0.0.1", resolve));
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  // The server names no host when it listens, so this keeps it on loopback.
  box.write(
    "loopback.cjs",
    'const { Server } = require("node:net"); const { listen } = Server.prototype; Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, "127.0.0.1", rest.at(-1)); };',
  );
  const server = box.start([], {
    command: [process.execPath, "-r", "./loopback.cjs", official("everything"), "streamableHttp"],
    env: { PORT: `${port}` },
  });
  await until(() => server.stderr.includes("listening"));
  box.configure({ mcp_servers: { web: { url: `http://127.0.0.1:${port}/mcp` } } });
  expect(await box.ask("-y", "-q", "go")).toMatchObject({ code: 0, stderr: "" });
  expect(box.requests[1].last.text).toBe("Echo: over http");
});

test("dead, slow and chatty servers cost one warning each, and none outlives us", async () => {
  const stubborn = (name, rest) => ({ command: `trap '' TERM; echo $$ > ${name}.pid; ${rest}`, startup_seconds: 1 });
  const mcp_servers = {
    missing: { command: ["no-such-program"] },
    dead: { command: "echo bad token >&2; exit 1" },
    slow: stubborn("slow", "sleep 300"),
    chatty: stubborn("chatty", "yes >&2 & yes"),
  };
  const box = await sandbox({ config: { mcp_servers } });
  const { code, stderr } = await box.ask("go");
  expect(code).toBe(0);
  expect(stderr.trimEnd().split("\n")).toHaveLength(4);
  expect(stderr).toMatch(/missing.*ENOENT[\s\S]*dead.*bad token[\s\S]*slow.*within 1 s/);
  await until(() => ["slow", "chatty"].every((name) => !isRunning(Number(box.read(`../agent/${name}.pid`)))));
  expect((await box.json("doctor")).filter(({ ok }) => !ok)).toHaveLength(4);
});

test("a server that ignores its closed pipe is gone after kill -9; /mcp lists tools", async () => {
  const command = `echo $$ > pid; echo not json; "${process.execPath}" "${official("everything")}"; sleep 300`;
  const box = await sandbox({ config: { mcp_servers: { all: { command } } } });
  const terminal = openTerminal(box, []);
  await terminal.sees("custom/m");
  await terminal.type("/mcp\r");
  await terminal.sees(/all: \d+ tools\n {2}mcp__all__echo/);
  terminal.child.kill("SIGKILL");
  await until(() => !isRunning(Number(box.read("../agent/pid"))));
});

const tool = (name, inputSchema = { type: "object" }) => ({ name, inputSchema });
const offered = (request) =>
  request.body.tools.map((each) => each.function).filter(({ name }) => name.startsWith("mcp__"));
const names = (request) => offered(request).map(({ name }) => name.replace("mcp__s__", ""));
const logOf = (box) => box.read("s.json.log").trim().split("\n");
/** A server tidies up after the command has ended. */
const tidied = (box) => until(() => logOf(box).at(-1) === "tidied");
const cacheOf = (box) => readdirSync(join(box.home, "mcp")).map((name) => join(box.home, "mcp", name));

/** A sandbox with our own small server, named s. */
async function withServer(behaviour, settings = {}, config = {}) {
  const box = await sandbox({ files: { "s.json": JSON.stringify(behaviour) } });
  const command = [process.execPath, join(ROOT, "test/support/mcp-server.js"), box.path("s.json")];
  box.configure({ mcp_servers: { s: { command, ...settings } }, ...config });
  return box;
}

test("a known server starts only for a call, which renews its list for later turns, and it has time to tidy up", async () => {
  const box = await withServer({ tools: [tool("a")] });
  await box.ask("one");
  await box.ask("two");
  await tidied(box);
  expect(logOf(box)).toEqual(["start", "tidied"]);
  expect(offered(box.requests[1])).toEqual(offered(box.requests[0]));
  box.write("s.json", JSON.stringify({ tools: [tool("a"), tool("b")] }));
  box.server.script = ({ last }) => (last.text === "three" ? call("mcp__s__a", {}) : "ok");
  await box.ask("-y", "three");
  await box.ask("four");
  await tidied(box);
  expect(box.requests.slice(2).map(names)).toEqual([["a"], ["a"], ["a", "b"]]);
  expect(logOf(box)).toEqual(["start", "tidied", "start", "a", "tidied"]);
});

/** A server that, once its input has ended, prints to both outputs and then saves a file. It never exits by itself. */
const lingering = (box) =>
  `echo $$ > pid; "${process.execPath}" "${join(ROOT, "test/support/mcp-server.js")}" "${box.path("s.json")}"; echo saving; echo saving >&2; echo whole > saved; exec sleep 300`;

test.each(["exits", "is killed"])(
  "when the agent %s, a server may print and save, and is then stopped",
  async (how) => {
    const box = await withServer({ tools: [tool("a")] });
    box.configure({ mcp_servers: { s: { command: lingering(box), cwd: "." } } });
    box.server.script = [how === "exits" ? "ok" : { delay: 60_000 }];
    const run = box.start(["ask", "go"]);
    await until(() => box.requests.length);
    if (how === "is killed") run.child.kill("SIGKILL");
    await run.done;
    await until(() => !isRunning(Number(box.read("pid"))));
    expect(box.read("saved")).toBe("whole\n");
  },
);

test("a call that takes too long names the setting", async () => {
  const box = await sandbox({
    config: { mcp_servers: { all: { ...everything, timeout_seconds: 1 } } },
    script: [call("mcp__all__trigger-long-running-operation", { duration: 60, steps: 1 })],
  });
  await box.ask("-y", "go");
  expect(box.requests[1].last.text).toContain("did not answer within 1 s (timeout_seconds)");
});

test("an old or damaged list is renewed, doctor always connects, and no secret is stored", async () => {
  const token = "made-up-token-0123456789";
  const box = await withServer(
    { tools: [{ ...tool("a"), description: token }], instructions: token },
    { env: { TOKEN: token } },
  );
  await box.ask("go");
  const [file] = cacheOf(box);
  expect(box.read(file)).not.toContain(token);
  for (const text of [JSON.stringify({ ...JSON.parse(box.read(file)), time: 1 }), "{"]) {
    box.write(file, text);
    await box.ask("go");
  }
  await box.json("doctor");
  expect(logOf(box).filter((line) => line === "start")).toHaveLength(4);
});

test("odd schemas are sent as plain objects and checked in full, and a bad tool costs only itself", async () => {
  const branch = (name) => ({ properties: { [name]: { type: "string" } }, required: [name] });
  const tools = [
    tool("bare"),
    tool("either", { oneOf: [branch("id"), branch("url")] }),
    tool("bad", { type: "thing" }),
  ];
  const box = await withServer({ tools });
  box.server.script = [
    { calls: [{ id: "1", url: "u" }, { id: "1" }].map((args) => ({ name: "mcp__s__either", args })) },
  ];
  expect((await box.ask("-y", "go")).stderr).toContain("bad is left out");
  expect(offered(box.requests[0]).map(({ parameters }) => parameters)).toEqual([
    { type: "object", properties: {}, required: [] },
    { type: "object", properties: { id: { type: "string" }, url: { type: "string" } }, required: [] },
  ]);
  expect(box.requests[1].results).toEqual([expect.stringContaining("Wrong arguments"), 'either {"id":"1"}']);
});

test("a server that speaks only the spec of 2026-07-28 works", async () => {
  const box = await withServer({ tools: [tool("a")], isModern: true });
  box.server.script = [call("mcp__s__a", {})];
  expect(await box.ask("-y", "-q", "go")).toMatchObject({ code: 0, stderr: "" });
  expect(box.requests[1].last.text).toBe("a {}");
});

test("instructions, structured content and a changed list are used", async () => {
  const result = { content: [{ type: "text", text: "Found." }], structuredContent: { rows: [7] } };
  const box = await withServer({ tools: [tool("grow")], instructions: `Grow first.\n${"x".repeat(9000)}`, result });
  box.server.script = [call("mcp__s__grow", {})];
  await box.ask("-y", "go");
  expect(box.requests[0].body.messages[0].content).toMatch(/"Grow first\.\\nx{1,2000}…"/);
  expect(box.requests[1].last.text).toBe('Found.\n{"rows":[7]}');
  await box.ask("again");
  expect(names(box.requests[2])).toEqual(["grow", "grown"]);
  await tidied(box);
  expect(logOf(box)).toEqual(["start", "grow", "tidied"]);
});

test("only chosen tools that can run are offered, and too many name the tools key", async () => {
  const tools = [
    tool("get_a"),
    tool("get_b"),
    { ...tool("get_task"), execution: { taskSupport: "required" } },
    tool("put"),
  ];
  const box = await withServer({ tools }, { tools: ["get_*", "typo"] }, { permissions: { deny: ["mcp__s__get_b"] } });
  expect((await box.ask("go")).stderr).toContain('"typo" under tools');
  expect(names(box.requests[0])).toEqual(["get_a"]);
  const crowded = await withServer({ tools: Array.from({ length: 130 }, (_, n) => tool(`t${n}`)) });
  expect((await crowded.ask("go")).stderr).toContain("mcp_servers.NAME.tools");
});

test("a server that crashes is started again, and the failed call is not repeated", async () => {
  const box = await withServer({ tools: [tool("a"), tool("crash")] });
  box.server.script = [call("mcp__s__crash", {}), call("mcp__s__a", {})];
  await box.ask("-y", "go");
  expect(box.requests[1].last.text).toContain("stopped during the call");
  await tidied(box);
  expect(logOf(box)).toEqual(["start", "crash", "start", "a", "tidied"]);
});

test("the next process does not wait for a stuck server", async () => {
  const box = await sandbox({
    config: { mcp_servers: { s: { command: "echo x >> starts; sleep 300", cwd: ".", startup_seconds: 1 } } },
  });
  for (const text of ["one", "two"]) expect((await box.ask(text)).stderr).toContain("within 1 s");
  expect(box.read("starts")).toBe("x\n");
});

test.each([
  ["a list", { command: process.execPath, args: [official("filesystem"), "."] }],
  ["a shell line", { command: `true; . /dev/null; "${process.execPath}" "${official("filesystem")}" .` }],
])("a dot in %s is the working folder", async (_, fs) => {
  const box = await sandbox({
    config: { mcp_servers: { fs } },
    script: [call("mcp__fs__list_allowed_directories", {})],
  });
  await box.ask("-y", "go");
  expect(box.requests[1].last.text).toBe(`Allowed directories:\n${box.work}`);
});

test("a remote server that is not running gets its cause and remedy", async () => {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const box = await sandbox({
    config: { mcp_servers: { s: { url: `http://127.0.0.1:${server.address().port}/mcp` } } },
  });
  await new Promise((resolve) => server.close(resolve));
  expect((await box.ask("go")).stderr).toMatch(/left out: nothing is listening.*Start the server/);
});

test.each([
  [401, /HTTP 401.*Authorization under its headers/],
  [405, /HTTP 405.*old SSE transport/],
])("HTTP %i with no body gets its cause and remedy", async (status, message) => {
  const server = createServer((_, response) => response.writeHead(status).end());
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const box = await sandbox({
    config: { mcp_servers: { s: { url: `http://127.0.0.1:${server.address().port}/sse` } } },
  });
  const { stderr } = await box.ask("go");
  server.close();
  expect(stderr).toMatch(message);
});
