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
  expect([results[1].includes('"AGENT_API_KEY":'), last.images, box.exists("made")]).toEqual([false, 1, false]);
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
  expect([code, stderr.trimEnd().split("\n").length]).toEqual([0, 4]);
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
