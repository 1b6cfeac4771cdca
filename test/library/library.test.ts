import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/fake-server.js";
import { ROOT, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

/** Runs a program that has the package installed, and gives what it printed. */
async function program(box, source) {
  box.write("main.mjs", source);
  mkdirSync(box.path("node_modules"), { recursive: true });
  if (!box.exists("node_modules/turnlog")) symlinkSync(ROOT, box.path("node_modules/turnlog"));
  const { code, stdout, stderr } = await box.run([], { command: [process.execPath, "main.mjs"] });
  expect(stderr).toBe("");
  expect(code).toBe(0);
  return stdout;
}
const evaluate = async (box, body) =>
  JSON.parse(
    await program(
      box,
      `import { createAgent } from "turnlog";\nconsole.log(JSON.stringify(await (async () => {${body}})()));`,
    ),
  );

test("the example runs", async () => {
  const box = await sandbox({ script: [call("count_words", { text: "to be or not to be" }), "Six."] });
  expect(await program(box, readFileSync(join(ROOT, "examples/word-count.mjs")))).toBe("count_words gave 6\nSix.\n");
});

test("it shares the command's log, pauses, resumes and checks its health", async () => {
  const box = await sandbox({ script: ["first", call("shell", { command: "echo hi" }), "done"] });
  await box.ask("from the command");
  const seen = await evaluate(
    box,
    `
    const agent = await createAgent();
    const events = [];
    const paused = await agent.ask("from code");
    const [{ id }] = await agent.pending();
    const result = await agent.resume({ id, approved: true }, { onEvent: ({ type }) => events.push(type) });
    const { ok } = await agent.health();
    await agent.close();
    return { paused, id, result, events, ok };`,
  );
  expect(seen).toMatchObject({
    paused: { status: "awaiting_approval", pause: { id: seen.id } },
    result: { text: "done" },
    ok: true,
  });
  expect(seen.events.at(-1)).toBe("result");
  expect(box.requests[2].text).toMatch(/^from the command[\s\S]*hi\n$/);
});

test("code wins over file and environment, also when it equals a default, and a turn's option wins over that", async () => {
  const box = await sandbox({
    protocol: "anthropic",
    config: { prompt_caching: false, system_prompt: "From the file." },
    env: { AGENT_SESSION: "env" },
  });
  await evaluate(
    box,
    `
    const agent = await createAgent({ config: { prompt_caching: true, system_prompt: "", session: "default", model: "custom/code" } });
    return [await agent.ask("a"), await agent.ask("b", { model: "turn" })];`,
  );
  expect(box.requests.map(({ body }) => body.model)).toEqual(["code", "turn"]);
  expect(box.requests[0].system).not.toContain("From the file");
  expect(box.requests[0].body.system[0]).toHaveProperty("cache_control");
  expect(box.kinds()).toHaveLength(4);
});

test("an approval function, its own memory store, a signal, and turns in parallel", async () => {
  const remember = call("memory", { action: "add", block: "user", text: "new" });
  const script = ({ last }) =>
    ({ shell: call("shell", { command: "true" }), remember, slow: { delay: 60_000 } })[last.text] ?? "ok";
  const box = await sandbox({ script });
  const seen = await evaluate(
    box,
    `
    const blocks = { user: ["stored"] };
    const memory = { read: () => blocks, update: (scope, block, change) => { blocks[block] = change(blocks[block]); } };
    const asked = [];
    const agent = await createAgent({ memory, approve: ({ detail }) => ({ approved: asked.push(detail) > 0 }) });
    const results = await Promise.all(["shell", "remember", ...Array(12).fill("plain")].map((text) => agent.ask(text)));
    const stopped = await agent.ask("slow", { signal: AbortSignal.timeout(100) });
    await agent.close();
    return { answers: results.map(({ text }) => text), asked, blocks, stopped: stopped.status };`,
  );
  expect(seen).toEqual({
    answers: Array(14).fill("ok"),
    asked: ["true"],
    blocks: { user: ["stored", "new"] },
    stopped: "interrupted",
  });
  expect(box.requests[0].system).toContain("- stored");
  expect(box.exists("../agent/memory")).toBe(false);
});

test("importing and using it changes nothing global and loads no UI", async () => {
  const box = await sandbox({ script: [call("shell", { command: "true" })] });
  const source = `
    import fs from "node:fs";
    import v8 from "node:v8";
    const state = () => [Object.getOwnPropertyNames(globalThis), Object.getOwnPropertySymbols(globalThis).map(String), process.eventNames().map(String), { ...process.env }, v8.cachedDataVersionTag(), String(process.emit), String(fs.close)];
    const [before, open, files] = [state(), fs.openSync, []];
    fs.openSync = (path, ...rest) => { files.push(path); return open(path, ...rest); };
    const agent = await (await import("turnlog")).createAgent();
    const { status } = await agent.ask("go", { yes: true });
    await agent.close();
    console.log(JSON.stringify([before, state(), files, status]));`;
  const [before, after, files, status] = JSON.parse(await program(box, source));
  expect(status).toBe("completed");
  expect(after).toEqual(before);
  const chunks = files.filter((path) => /dist\/[^/]+\.cjs$/.test(path));
  expect(chunks.length).toBeGreaterThan(3);
  expect(chunks.filter((path) => box.read(path).includes("ink-box"))).toEqual([]);
});

test("its declarations accept a right program and refuse a wrong one", async () => {
  const box = await sandbox();
  await program(box, "");
  box.write(
    "use.mts",
    `
    import { createAgent, type Tool } from "turnlog";
    const tool: Tool = { name: "t", description: "d", parameters: {}, run: (_args, { folder }) => folder };
    const agent = await createAgent({ tools: [tool], hooks: { beforeTool: ({ name }) => ({ block: name }), afterTool() {} } });
    export const input: number = (await agent.ask("hi", { thinking: "low" })).usage.input;
    // @ts-expect-error
    await agent.ask("hi", { thinking: "huge" });

    // Every member that ships is a promise to programs, so a new one must be added here on purpose.
    import type { AgentEvent, ApprovalRequest, ModelRequest, Pause, Reply, ToolContext } from "turnlog";
    type Members<T> = Record<T extends unknown ? keyof T : never, 1>;
    ({ folder: 1, session: 1, signal: 1, env: 1, outputBytes: 1, write: 1, attach: 1, isHidden: 1, recordChange: 1 }) satisfies Members<ToolContext>;
    ({ name: 1, description: 1, parameters: 1, effect: 1, run: 1, alias: 1, subject: 1, diff: 1, parallel: 1, settlesOnAbort: 1, favourTail: 1 }) satisfies Members<Tool>;
    ({ path: 1, command: 1 }) satisfies Members<ReturnType<NonNullable<Tool["subject"]>>>;
    ({ system: 1, messages: 1, tools: 1, textOnly: 1, thinking: 1, schema: 1, cacheKey: 1 }) satisfies Members<ModelRequest>;
    ({ id: 1, position: 1, name: 1, arguments: 1, reason: 1 }) satisfies Members<Pause["calls"][number]>;
    ({ kind: 1, id: 1, name: 1, arguments: 1, model: 1, protocol: 1, native: 1 }) satisfies Members<Extract<Reply["parts"][number], { kind: "tool_call" }>>;
    ({ parts: 1, stop: 1, refusal: 1, usage: 1 }) satisfies Members<Reply>;
    ({ id: 1, name: 1, arguments: 1, reason: 1, detail: 1, isDiff: 1, rules: 1, folder: 1, agent: 1 }) satisfies Members<ApprovalRequest>;
    ({ type: 1, id: 1, name: 1, arguments: 1, agent: 1 }) satisfies Members<Extract<AgentEvent, { type: "tool_call" }>>;`,
  );
  const tsc = [
    join(ROOT, "node_modules/typescript/bin/tsc"),
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "use.mts",
  ];
  expect(spawnSync(process.execPath, tsc, { cwd: box.work, env: box.env, encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: "",
  });
});

test("sub-agents from a spec object", async () => {
  const box = await sandbox({ script: ({ last }) => `heard ${last.text}` });
  const seen = await evaluate(
    box,
    `const { agents, close } = await createAgent({ config: { agents: {} } });
    const spawned = await agents.spawn({ spec: { name: "Note Taker", tools: ["nope"] } });
    const answers = [await agents.send(spawned.id, "one"), ...(await agents.broadcast("two"))];
    await agents.remove(spawned.id);
    const left = await agents.list();
    await close();
    return { spawned, answers: answers.map(({ text }) => text), left };`,
  );
  expect(seen).toEqual({
    spawned: { id: "note_taker", stripped: ["nope"] },
    answers: ["heard one", "heard two"],
    left: [],
  });
});

test("the command does not go on with a turn that a program guards", async () => {
  const box = await sandbox({ script: [call("shell", { command: "true" })] });
  await evaluate(box, `return (await createAgent({ policy: () => "ask" })).ask("go");`);
  expect((await box.run(["approve"])).code).toBe(2);
  expect(await box.json("pending")).toHaveLength(1);
});

test.each([
  ['(await createAgent()).ask("go", { readonly: true })', "readOnly"],
  ['createAgent({ configPath: "x.yaml" })', "config"],
])("the misspelt option in %s is an error", async (code, meant) => {
  const box = await sandbox();
  expect(await evaluate(box, `return ${code}.catch((error) => error.message);`)).toContain(`Did you mean "${meant}`);
  expect(box.requests).toHaveLength(0);
});

test("a turn that is still connecting can be stopped, and the program then exits", async () => {
  const silent = createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1");
  onTestFinished(() => silent.close());
  await once(silent, "listening");
  const box = await sandbox({ env: { AGENT_BASE_URL: `https://127.0.0.1:${silent.address().port}/v1` } });
  const result = await evaluate(
    box,
    `const sockets = () => process.getActiveResourcesInfo().filter((kind) => /^TCP/.test(kind)).length;
     const until = async (holds) => { while (!holds()) await new Promise((resolve) => setTimeout(resolve, 10)); };
     const [agent, stop] = [await createAgent(), new AbortController()];
     const turn = agent.ask("hi", { signal: stop.signal });
     await until(sockets);
     stop.abort();
     const { status } = await turn;
     const socketsSoon = () => new Promise((resolve) => setTimeout(() => resolve(sockets()), 100));
     const afterStop = await socketsSoon();
     await agent.close();
     return { status, afterStop, afterClose: await socketsSoon() };`,
  );
  // The turn did not wait for its socket to time out.
  expect(result).toEqual({ status: "interrupted", afterStop: 1, afterClose: 0 });
});

test("a worker thread that ran commands closes no file of its host when it ends", async () => {
  const box = await sandbox({ script: [call("shell", { command: "seq 100000 | tail -n 1; sleep 0.1 &" })] });
  box.write(
    "worker.mjs",
    `import { once } from "node:events";
     import { parentPort } from "node:worker_threads";
     import { createAgent } from "turnlog";
     const agent = await createAgent();
     await agent.ask("go", { yes: true });
     await agent.close();
     await new Promise((resolve) => setTimeout(resolve, 300));
     parentPort.postMessage("done");
     await once(parentPort, "message");`,
  );
  await program(
    box,
    `import { once } from "node:events";
     import { fstatSync, openSync } from "node:fs";
     import { Worker } from "node:worker_threads";
     const worker = new Worker("./worker.mjs");
     await once(worker, "message");
     const files = Array.from({ length: 100 }, () => openSync("worker.mjs"));
     worker.postMessage("end");
     await once(worker, "exit");
     for (const file of files) fstatSync(file);`,
  );
  expect(box.requests[1].results[0]).toContain("100000");
});

test("a program that used a local MCP server exits without close()", async () => {
  const box = await sandbox({
    files: { "server.json": JSON.stringify({ tools: [{ name: "echo", inputSchema: { type: "object" } }] }) },
    script: [call("mcp__s__echo"), "ok"],
  });
  const server = {
    command: process.execPath,
    args: [join(ROOT, "test/support/mcp-server.js"), box.path("server.json")],
  };
  box.configure({ mcp_servers: { s: server }, permissions: { allow: ["mcp__s__echo"] } });
  expect(await evaluate(box, `return (await (await createAgent()).ask("go")).text;`)).toBe("ok");
  expect(box.requests.at(-1).results).toEqual(["echo {}"]);
  await until(() => box.read("server.json.log").includes("tidied"));
});

test("a tool that goes on after its turn was stopped cannot log a change in the next turn", async () => {
  const box = await sandbox({ script: [call("linger"), call("poke"), "ok"] });
  const fault = await evaluate(
    box,
    `
    const stop = new AbortController();
    let late, fault;
    const tool = (name, run) => ({ name, description: name, parameters: { type: "object" }, run });
    const linger = tool("linger", (_, context) => new Promise(() => { late = context; stop.abort(); }));
    const poke = tool("poke", () => {
      try { late.recordChange(late.folder + "/f", undefined, Buffer.from("x")); } catch (error) { fault = error.message; }
      return "";
    });
    const agent = await createAgent({ tools: [linger, poke] });
    await agent.ask("one", { yes: true, signal: stop.signal });
    await agent.ask("two", { yes: true });
    await agent.close();
    return fault ?? null;`,
  );
  expect(box.kinds()).not.toContain("file_change");
  expect(fault).toContain("The lock on");
});
