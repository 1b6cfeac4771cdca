import { rmSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { dirname } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/fake-server.js";
import { isRunning, jsonLines, parseLines, ROOT, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { openEditor } from "./editor.ts";

/** The address of an MCP server whose one tool tells the headers that it was sent. */
async function headerEcho() {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "echo", version: "1" },
      },
      "tools/list": { tools: [{ name: "headers", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: JSON.stringify(request.headers) }] },
    }[method];
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

test("a half-filled MCP server is left out, and another works with its token masked", async () => {
  const box = await sandbox({ script: [call("mcp__web__headers")] });
  const editor = await openEditor(box);
  const token = "made-up-token-0123456789";
  const headers = [{ name: "Authorization", value: `Bearer ${token}` }];
  const sessionId = await editor.start({
    mcpServers: [
      { type: "http", name: "draft", url: "", headers },
      { type: "http", name: "web", url: await headerEcho(), headers },
    ],
  });
  await editor.prompt(sessionId, "go");
  expect(editor.text()).toContain("The editor's MCP server draft is left out: url must not be empty.");
  expect(box.requests.at(-1).results[0]).toContain("Bearer [redacted]");
  for (const text of [editor.run.stdout, editor.run.stderr, box.read(box.logPath(sessionId))])
    expect(text).not.toContain(token);
});

test("the second page goes on after the first, although a session was removed meanwhile", async () => {
  const box = await sandbox();
  const names = Array.from({ length: 105 }, (_, index) => `s${index}`);
  for (const name of names) {
    box.write(box.logPath(name), jsonLines([{ kind: "user", text: name, folder: box.work }]));
    utimesSync(box.logPath(name), 1e9, 1e9);
  }
  const { agent } = await openEditor(box);
  const first = await agent.request("session/list", {});
  rmSync(dirname(box.logPath(first.sessions[0].sessionId)), { recursive: true });
  const second = await agent.request("session/list", { cursor: first.nextCursor });
  expect([...first.sessions, ...second.sessions].map(({ sessionId }) => sessionId).sort()).toEqual(names.sort());
  expect(second.nextCursor).toBeUndefined();
  await expect(agent.request("session/list", { cursor: "next" })).rejects.toMatchObject({ code: -32602 });
});

test("it starts when the editor's PATH holds no system programs", async () => {
  const box = await sandbox();
  const editor = await openEditor(box, { env: { PATH: box.work } });
  expect(await editor.prompt(await editor.start(), "hi")).toBe("end_turn");
});

test("cancel withdraws the open question", async () => {
  const box = await sandbox({ script: [call("shell", { command: "touch made" })] });
  const editor = await openEditor(box, { answer: () => new Promise(() => {}) });
  const sessionId = await editor.start();
  const stopped = editor.prompt(sessionId, "go");
  await until(() => editor.questions.length);
  await editor.agent.notify("session/cancel", { sessionId });
  await stopped;
  const sent = (name) => parseLines(editor.run.stdout).filter(({ method }) => method === name);
  expect(sent("$/cancel_request")).toMatchObject([{ params: { requestId: sent("session/request_permission")[0].id } }]);
});

test("a sub-agent's call is approved for this session, and for no other", async () => {
  const touch = call("shell", { command: "touch made" });
  const spawn = call("spawn_agent", { spec: { name: "bob", system_prompt: "Help.", tools: ["shell"] } });
  const box = await sandbox({
    config: { agents: {} },
    script: [spawn, call("send_agent_message", { id: "bob", text: "do" }), touch, touch, "made", touch, "done", touch],
  });
  const editor = await openEditor(box, { answer: () => "session" });
  await editor.prompt(await editor.start(), "go");
  expect(editor.questions).toMatchObject([{ toolCall: { title: "bob: shell touch made" } }]);
  expect(editor.text()).toBe("done");
  await editor.prompt(await editor.start(), "go");
  expect(editor.questions).toHaveLength(2);
});

test("a reply that breaks off is marked, and so is the retry", async () => {
  const raw = (response) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end('data: {"choices":[{"index":0,"delta":{"content":"half"}}]}\n\n');
  const editor = await openEditor(await sandbox({ script: [{ raw }, "whole"] }));
  await editor.prompt(await editor.start(), "go");
  expect(editor.text()).toMatch(/^half\s+That reply broke off.*retry 1 of 3.*whole$/s);
});

test("a background command ends when the editor dies", async () => {
  const box = await sandbox({ script: [call("shell", { command: "echo $$ > pid; exec sleep 60", background: true })] });
  const editor = await openEditor(box);
  await editor.prompt(await editor.start(), "go");
  const pid = Number(await until(() => box.exists("pid") && box.read("pid")));
  for (const pipe of editor.run.child.stdio) pipe.destroy();
  expect((await editor.run.done).code).toBe(0);
  await until(() => !isRunning(pid));
});

test("a lasting no is not asked again in its session, and the model is told", async () => {
  const touch = (name) => call("shell", { command: `touch ${name}` });
  const box = await sandbox({ script: [touch("made"), "ok", touch("made"), "ok", touch("made")] });
  const editor = await openEditor(box, {
    answer: ({ options }) => options.find(({ kind }) => kind === "reject_always").optionId,
  });
  const sessionId = await editor.start();
  for (const text of ["one", "two"]) await editor.prompt(sessionId, text);
  expect(editor.questions).toHaveLength(1);
  expect(box.requests.at(-1).last.text).toMatch(/shell\(touch.*\) is refused for the rest of this session/);
  await editor.prompt(await editor.start(), "go");
  expect(editor.questions).toHaveLength(2);
  expect(box.exists("made")).toBe(false);
});

test("the cost is that of the whole session, also of a turn in a terminal, and of no other session", async () => {
  const custom = { context_tokens: 50_000, prices: { m: { input: 1000, output: 1000 } } };
  const box = await sandbox({ config: { providers: { custom } } });
  const editor = await openEditor(box);
  const sessionId = await editor.start();
  await editor.prompt(sessionId, "one");
  await box.ask("-s", sessionId, "two");
  await box.ask("elsewhere");
  await editor.prompt(sessionId, "three");
  const [one, two, three] = box.entries(sessionId).flatMap(({ cost }) => cost ?? []);
  expect(editor.of("usage_update").map(({ cost }) => cost)).toEqual([
    { amount: one, currency: "USD" },
    { amount: expect.closeTo(one + two + three, 8), currency: "USD" },
  ]);
});

test("a skill that a turn writes becomes a command, and an unchanged list is not sent again", async () => {
  const content = "---\nname: greet\ndescription: Greets\n---\nWave.";
  const box = await sandbox({ script: ["ok", call("write_file", { path: ".agents/skills/greet/SKILL.md", content })] });
  const editor = await openEditor(box);
  const sessionId = await editor.start();
  const lists = () =>
    editor.of("available_commands_update").map((each) => each.availableCommands.map(({ name }) => name));
  await until(() => lists().length);
  for (const text of ["one", "two"]) await editor.prompt(sessionId, text);
  await until(() => lists().at(-1).includes("greet"));
  expect(lists()).toHaveLength(2);
});

test("words after a command that takes none are an error, but an attached file is not", async () => {
  const editor = await openEditor(await sandbox());
  const sessionId = await editor.start();
  await expect(editor.prompt(sessionId, "/undo 3")).rejects.toThrow("/undo takes no words");
  expect(await editor.prompt(sessionId, "/undo", { type: "resource_link", name: "a", uri: "untitled:1" })).toBe(
    "end_turn",
  );
});

test.each([
  ["once", "completed"],
  ["no", "failed"],
])("the answer %s to the question of /undo shows it as %s", async (answer, status) => {
  const box = await sandbox({ files: { "other/x": "" }, script: [call("write_file", { path: "a", content: "1" })] });
  const editor = await openEditor(box, { answer: () => answer });
  const sessionId = await editor.start();
  await box.run(["ask", "-y", "-s", sessionId, "go"], { cwd: box.path("other") });
  await editor.prompt(sessionId, "/undo");
  expect(editor.of("tool_call_update")).toMatchObject([{ status }]);
});

test("closing a session cancels its turn and stops its MCP server", async () => {
  const box = await sandbox({ files: { "s.json": '{"tools":[]}' }, script: [{ delay: 60_000 }] });
  const editor = await openEditor(box);
  const line = `echo $$ > pid; "${process.execPath}" "${ROOT}/test/support/mcp-server.js" s.json; sleep 300`;
  const sessionId = await editor.start({
    mcpServers: [{ name: "s", command: "/bin/sh", args: ["-c", line], env: [] }],
  });
  const turn = editor.prompt(sessionId, "go");
  await until(() => box.requests.length);
  await editor.agent.request("session/close", { sessionId });
  expect(await turn).toBe("cancelled");
  await until(() => !isRunning(Number(box.read("pid"))));
});
