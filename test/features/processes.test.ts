import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { isRunning, KEY, ROOT, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const start = (command) => call("shell", { command, background: true });
const idIn = (text) => /id: (\w+)/.exec(text)[1];
const pathIn = (text) => /Output: (\S+)/.exec(text)[1];
const pidIn = (text) => Number(/pid (\d+)/.exec(text)[1]);
const on =
  (action, wait_seconds) =>
  ({ text }) =>
    call("process", { action, id: idIn(text), wait_seconds });
const AWAIT_GO = "until [ -e go ]; do sleep 0.05; done";

test("each read gives the new output, masked, and waiting is no loop", async () => {
  const release = async (request) => {
    await until(() => box.read(pathIn(request.text)) === "[redacted]\n");
    box.write("go", "");
    return on("read", 60)(request);
  };
  const waits = Array(7).fill(on("read", 0.1));
  const script = [start(`cat key; ${AWAIT_GO}; echo last; exit 3`), ...waits, release];
  const box = await sandbox({ script, files: { key: `${KEY}\n` } });
  expect((await box.ask("-y", "go")).code).toBe(0);
  const { results, text } = box.requests.at(-1);
  expect(results.at(-1)).toBe("last\n[It exited with code 3.]");
  expect(text.match(/\[redacted\]/g)).toHaveLength(1);
  expect(text).not.toMatch(/exact call|Not from the user/);
});

test("a job started with & has a pid, and its later error is found", async () => {
  const release = (request) => {
    expect(isRunning(pidIn(request.text))).toBe(true);
    box.write("go", "");
    return on("read", 60)(request);
  };
  const box = await sandbox({ script: [call("shell", { command: `(${AWAIT_GO}; echo boom >&2) &` }), release] });
  await box.ask("-y", "go");
  expect(box.requests[2].last.text).toMatch(/^boom\n\[It ended/);
});

test("an exit is reported once, and costs no chance to correct the answer", async () => {
  const script = [start("exit 4"), call("shell", { command: "sleep 0.3" }), "no", "no", "{}"];
  const box = await sandbox({ script, files: { "schema.json": '{"type":"object"}' } });
  expect((await box.ask("-y", "--schema", "schema.json", "go")).stdout).toBe("{}\n");
  expect(box.requests.at(-1).text.match(/exited with code 4/g)).toHaveLength(1);
});

test("a process ends with the agent, and a later run is told so", async () => {
  const box = await sandbox({ script: [start("sleep 99"), "started", on("read")] });
  await box.ask("-y", "go");
  await expect.poll(() => isRunning(pidIn(box.requests[1].text)), { timeout: 5000 }).toBe(false);
  await box.ask("and now?");
  expect(box.requests.at(-1).last.text).toContain("Processes end with the run of the agent");
});

test("a process lasts across a library agent's turns, and only its session can stop it", async () => {
  const fromOutside = () => on("stop")(box.requests[1]);
  const box = await sandbox({ script: [start("sleep 99"), "started", fromOutside, "no", on("stop")] });
  box.write(
    "main.mjs",
    `import { createRequire } from "node:module";
    const { createAgent } = await import(createRequire(${JSON.stringify(join(ROOT, "x"))}).resolve("turnlog"));
    const agent = await createAgent();
    for (const session of ["a", "b", "a"]) await agent.ask("go", { session, yes: true });
    await agent.close();`,
  );
  expect((await box.run([], { command: [process.execPath, "main.mjs"] })).stderr).toBe("");
  expect(box.requests[3].last.text).toContain("There is no process");
  expect(box.requests[5].last.text).toContain("[It was stopped.]");
});

test("a flood is capped on disk and in the result, and its end is kept", async () => {
  const box = await sandbox({ script: [start("yes a line | head -c 70000000; echo END"), on("read", 60)] });
  await box.ask("-y", "go");
  const { last, text } = box.requests[2];
  expect(last.text).toMatch(/bytes left out[\s\S]*END\n\[It exited with code 0/);
  expect(statSync(pathIn(text)).size).toBeLessThan(32 * 1024 * 1024);
});

test("two progress bars with a warning between them are three lines", async () => {
  const command = `bar() { for i in $(seq 5000); do printf '\\r\\033[32m%s %s\\033[0m' $1 $i; done; echo; }; bar a; echo warning >&2; bar b`;
  const box = await sandbox({ script: [call("shell", { command })] });
  await box.ask("-y", "go");
  expect(box.requests[1].last.text).toBe("a 5000\nwarning\nb 5000\n");
});

test("/processes lists and stops, and the model hears of it in the next turn", async () => {
  const box = await sandbox({
    script: [start("sleep 99"), "It is up.", "Noted."],
    config: { permissions: { allow: ["shell"] } },
  });
  const terminal = openTerminal(box, []);
  await terminal.sees("custom/m");
  await terminal.type("go", "\r");
  await terminal.sees("It is up.");
  const id = idIn(box.requests[1].text);
  await terminal.type("/processes", "\r");
  await terminal.sees(`${id} is running`);
  await terminal.type(`/processes stop ${id}`, "\r");
  await terminal.sees(`${id} was stopped`);
  await terminal.type("and now?", "\r");
  await terminal.sees("Noted.");
  expect(box.requests[2].last.text).toContain(`${id} (sleep 99) was stopped`);
  expect(box.requests[0].bytes).toBeLessThan(6000);
});

test("a summary names the processes that still run", async () => {
  const replies = [
    start("sleep 99"),
    ...[1, 2, 3, 4, 5, 6].map((n) => call("shell", { command: `echo ${n}` }, { text: "word ".repeat(2000) })),
  ];
  const script = ({ last, text }) =>
    /Write the (new )?summary/.test(last.text)
      ? "A summary."
      : text.includes("still running")
        ? "done"
        : (replies.shift() ?? "done");
  const box = await sandbox({ script, config: { compaction: { trigger_tokens: 8000, keep_tokens: 2000 } } });
  expect((await box.ask("-y", "go")).code).toBe(0);
  expect(box.requests.at(-1).text).toContain(`still running: ${idIn(box.requests[1].text)} (sleep 99)`);
});

test("a background command is stopped when its timeout is up", async () => {
  const script = [call("shell", { command: AWAIT_GO, background: true, timeout_seconds: 0.3 }), on("read", 60)];
  const box = await sandbox({ script });
  await box.ask("-y", "go");
  expect(box.requests[2].results.at(-1)).toContain("[It timed out after 0.3 s and was stopped.]");
  expect(isRunning(pidIn(box.requests[1].text))).toBe(false);
});

test("a server can be started and fetched from in one reply", async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const files = { "s.cjs": `require("http").createServer((_, reply) => reply.end("up")).listen(${port}, "127.0.0.1")` };
  const calls = [start("sleep 0.5; node s.cjs"), call("fetch_url", { url: `http://127.0.0.1:${port}/` })];
  const box = await sandbox({ files, script: [{ calls: calls.flatMap((each) => each.calls) }] });
  await box.ask("-y", "go");
  expect(box.requests[1].last.text).toBe("up");
});
