import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { isRunning, ROOT, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";
import { openEditor } from "./editor.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

async function opened(settings, editorSettings) {
  const box = await sandbox(settings);
  const editor = await openEditor(box, editorSettings);
  return { box, editor, sessionId: await editor.start() };
}

test("a prompt streams its reasoning, its answer and its usage", async () => {
  const { editor, sessionId } = await opened({
    script: [{ reasoning: "Hm.", pieces: ["Hel", "lo."] }],
    config: { providers: { custom: { context_tokens: 50_000 } } },
  });
  expect(editor.hello.protocolVersion).toBe(1);
  expect(await editor.prompt(sessionId, "hi")).toBe("end_turn");
  expect(editor.text()).toBe("Hello.");
  expect(editor.text("agent_thought_chunk")).toBe("Hm.");
  expect(editor.of("usage_update")).toMatchObject([{ size: 50_000 }]);
});

test("a script shares the session, and another process lists, replays and goes on with it", async () => {
  const { box, editor, sessionId } = await opened({
    files: { "a.txt": "A" },
    script: [call("read_file", { path: "a.txt" }), "one", "two", "three"],
  });
  await editor.prompt(sessionId, "first");
  await box.ask("-s", sessionId, "second");
  await editor.agent.request("session/close", { sessionId });
  await expect(editor.prompt(sessionId, "x")).rejects.toMatchObject({ code: -32002 });
  const later = await openEditor(box);
  expect((await later.agent.request("session/list", { cwd: box.work })).sessions).toMatchObject([
    { sessionId, title: "first" },
  ]);
  expect((await later.agent.request("session/list", { cwd: box.root })).sessions).toEqual([]);
  await later.agent.request("session/load", { sessionId, cwd: box.work, mcpServers: [] });
  expect(later.text("user_message_chunk")).toBe("firstsecond");
  expect(later.of("tool_call")).toMatchObject([{ kind: "read", locations: [{ path: box.path("a.txt") }] }]);
  await later.prompt(sessionId, "third");
  expect(later.text()).toBe("onetwothree");
  expect(box.requests.at(-1).text).toContain("second");
});

test("an empty session resumes in another process", async () => {
  const { box, sessionId } = await opened();
  const later = await openEditor(box);
  await later.agent.request("session/resume", { sessionId, cwd: box.work });
  expect(await later.prompt(sessionId, "hi")).toBe("end_turn");
});

test("an edit is approved with its diff, and /undo takes it back", async () => {
  const { box, editor, sessionId } = await opened({
    script: [call("write_file", { path: "n.txt", content: "new\n" })],
  });
  await editor.prompt(sessionId, "write");
  const diff = { type: "diff", path: box.path("n.txt"), oldText: null, newText: "new\n" };
  const [{ toolCall }] = editor.questions;
  expect(toolCall.content).toContainEqual(diff);
  expect(editor.of("tool_call")).toHaveLength(1);
  expect(editor.of("tool_call_update").at(-1)).toMatchObject({
    toolCallId: toolCall.toolCallId,
    status: "completed",
    content: [diff],
  });
  expect(box.read("n.txt")).toBe("new\n");
  await editor.prompt(sessionId, "/undo");
  expect(box.exists("n.txt")).toBe(false);
});

test("a no or an unknown option runs nothing, and always is saved", async () => {
  const answers = ["no", "made-up", "always"];
  const touch = call("shell", { command: "touch made" });
  const { box, editor, sessionId } = await opened(
    { script: [touch, touch, "no", touch, "yes", touch] },
    { answer: () => answers.shift() },
  );
  await editor.prompt(sessionId, "go");
  expect(box.exists("made")).toBe(false);
  await editor.prompt(sessionId, "go");
  expect(box.exists("made")).toBe(true);
  await editor.prompt(await editor.start(), "go");
  expect(editor.questions).toHaveLength(3);
});

test("cancel ends a prompt that waits for approval, and the next one works", async () => {
  const { editor, sessionId } = await opened(
    { script: [call("shell", { command: "touch made" })] },
    { answer: () => new Promise(() => {}) },
  );
  const stopped = editor.prompt(sessionId, "go");
  await until(() => editor.questions.length);
  await editor.agent.notify("session/cancel", { sessionId });
  expect(await stopped).toBe("cancelled");
  expect(editor.of("tool_call_update").at(-1).status).toBe("failed");
  expect(await editor.prompt(sessionId, "again")).toBe("end_turn");
});

test("links, embedded text and images reach the model, and a skill is a command", async () => {
  const skill = "---\nname: greet\ndescription: Greets\n---\nWave at $ARGUMENTS.";
  const { box, editor, sessionId } = await opened({
    files: { "a b.txt": "on disk", ".agents/skills/greet/SKILL.md": skill },
  });
  await until(() => editor.of("available_commands_update").length);
  expect(editor.of("available_commands_update")[0].availableCommands.map(({ name }) => name)).toContain("greet");
  await editor.prompt(
    sessionId,
    "/greet Ann",
    { type: "resource_link", name: "a", uri: pathToFileURL(box.path("a b.txt")).href },
    { type: "resource", resource: { uri: "untitled:1", text: "in a buffer" } },
    { type: "image", mimeType: "image/png", data: PNG },
  );
  for (const part of ["Wave at Ann", "on disk", "in a buffer", PNG])
    expect(JSON.stringify(box.requests[0].body)).toContain(part);
  await expect(editor.prompt(sessionId, "/undoo")).rejects.toThrow('Did you mean "/undo"?');
});

test("the mode, the model and the thinking level are options", async () => {
  const { box, editor, sessionId } = await opened({ models: [{ id: "m" }, { id: "big" }] });
  const set = (configId, value) => editor.agent.request("session/set_config_option", { sessionId, configId, value });
  await editor.agent.request("session/set_mode", { sessionId, modeId: "read" });
  await set("model", "custom/big");
  await expect(set("model", "nobody/x")).rejects.toMatchObject({ code: -32602 });
  const { configOptions } = await set("thinking", "high");
  expect(configOptions.map(({ currentValue }) => currentValue)).toEqual(["read", "custom/big", "high"]);
  await editor.prompt(sessionId, "hi");
  expect(box.requests[0].body).toMatchObject({ model: "big", reasoning_effort: "high" });
  expect(JSON.stringify(box.requests[0].body.tools)).not.toContain('"write_file"');
});

test("each session has its own folder and the editor's MCP servers", async () => {
  const { box, editor, sessionId } = await opened({
    files: { "other/x": "" },
    script: ({ results, body }) =>
      !results.length && JSON.stringify(body.tools).includes("mcp__My-tools__")
        ? call("mcp__My-tools__get-env")
        : "done",
  });
  const args = [`${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`];
  const mcpServers = [{ name: "My tools", command: process.execPath, args, env: [{ name: "COLOUR", value: "mauve" }] }];
  const other = await editor.start({ cwd: box.path("other"), mcpServers });
  await Promise.all([editor.prompt(sessionId, "here"), editor.prompt(other, "there")]);
  expect(box.entries(other)[0].folder).toBe(box.path("other"));
  expect(JSON.stringify(box.entries(other))).toContain("mauve");
  expect(box.kinds(sessionId)).toEqual(["user", "assistant"]);
});

test("bad messages and a provider's failure are errors, and the process goes on", async () => {
  const { box, editor, sessionId } = await opened({
    script: [{ status: 400, body: { error: { message: "not today" } } }],
  });
  editor.run.child.stdin.write("{broken\n");
  await expect(editor.start({ cwd: "work" })).rejects.toMatchObject({ code: -32602 });
  await expect(
    editor.agent.request("session/load", { sessionId: "../x", cwd: box.work, mcpServers: [] }),
  ).rejects.toMatchObject({ code: -32002 });
  await expect(editor.prompt(sessionId, "doomed")).rejects.toThrow("not today");
  expect(await editor.prompt(sessionId, "hi")).toBe("end_turn");
  expect(box.requests.at(-1).text).not.toContain("doomed");
  expect(editor.run.stdout).toContain("-32700");
});

test("each limit has its stop reason", async () => {
  const script = [{ text: "cut", stop: "length" }, { text: "no", stop: "refused" }, call("read_file", { path: "x" })];
  const { editor, sessionId } = await opened({ script }, { args: ["--max-steps", "1"] });
  for (const reason of ["max_tokens", "refusal", "max_turn_requests"])
    expect(await editor.prompt(sessionId, "go")).toBe(reason);
});

test("with no model, the editor is offered the set-up", async () => {
  const box = await sandbox({
    env: { AGENT_MODEL: "", AGENT_BASE_URL: "", AGENT_API_KEY: "", AGENT_PROTOCOL: "" },
  });
  const editor = await openEditor(box);
  expect(editor.hello.authMethods).toMatchObject([{ type: "terminal", args: ["--setup"] }]);
  await expect(editor.start()).rejects.toMatchObject({ code: -32000 });
  const terminal = openTerminal(box, ["acp", "--setup"]);
  await terminal.sees("The demo");
  await terminal.type("\x1b[B", "\x1b[B", "\r");
  await terminal.sees("Saved demo");
  await editor.agent.request("authenticate", { methodId: "setup" });
  expect(await editor.prompt(await editor.start(), "hello")).toBe("end_turn");
});

test("nothing that an extension prints reaches stdout", async () => {
  const { editor, sessionId } = await opened({
    config: { extensions: ["./loud.mjs"] },
    files: {
      "../agent/loud.mjs": `import { execSync } from "node:child_process";
      import { writeSync } from "node:fs";
      console.log("loud");
      process.stdout.write("louder");
      writeSync(1, "loud by descriptor");
      execSync("echo loud child", { stdio: "inherit" });
      export default {};`,
    },
  });
  await editor.prompt(sessionId, "hi");
  await until(() => editor.run.stderr.includes("loud\nlouder"));
  expect(editor.run.stdout).not.toContain("loud");
});

test("agent steer reaches the turn", async () => {
  const { box, editor, sessionId } = await opened();
  box.server.script = [() => box.run(["steer", "-s", sessionId, "also this"]).then(() => "first")];
  await editor.prompt(sessionId, "go");
  expect(editor.text("user_message_chunk")).toBe("also this");
  expect(box.requests.at(-1).text).toContain("also this");
});

test("when the editor goes away, the turn ends with a valid log and no child is left", async () => {
  const { box, editor, sessionId } = await opened({
    script: [call("shell", { command: "echo $$ > pid; exec sleep 60" })],
  });
  editor.prompt(sessionId, "go").catch(() => {});
  const pid = Number(await until(() => box.exists("pid") && box.read("pid")));
  editor.run.child.stdin.end();
  expect((await editor.run.done).code).toBe(0);
  expect(box.entries(sessionId).findLast(({ kind }) => kind === "tool_result").status).toBe("interrupted");
  await until(() => !isRunning(pid));
});

test("a long answer arrives whole, and SIGTERM then ends the process", async () => {
  const text = "word ".repeat(100_000);
  const { editor, sessionId } = await opened({ script: [{ pieces: [text] }] });
  await editor.prompt(sessionId, "go");
  expect(editor.text()).toHaveLength(text.length);
  editor.run.child.kill("SIGTERM");
  expect((await editor.run.done).code).toBe(143);
});
