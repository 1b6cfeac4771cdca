import { readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { deferred } from "../../src/core/abort.ts";
import { call } from "../support/fake-server.js";
import { BIN, jsonLines, KEY, parseLines, ROOT, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

const times = (text, part) => text.split(part).length - 1;
const steered = (box, session) => box.entries(session).flatMap(({ kind, text }) => (kind === "steer" ? text : []));
const mailboxes = (box) => readdirSync(dirname(box.logPath())).filter((name) => name.startsWith("steering."));

/** A turn whose first request is held until `release` gives its reply. */
async function heldTurn({ args = ["ask", "go"], script = [], ...settings } = {}) {
  const { promise, resolve: release } = deferred();
  const box = await sandbox({ script: [() => promise, ...script], ...settings });
  const run = box.start(args);
  await until(() => box.requests.length);
  return { box, run, release, steer: (...words) => box.run(["steer", ...words]) };
}

async function libraryAgent(box) {
  const { createAgent } = await import(join(ROOT, "src/library/create-agent.ts"));
  const agent = await createAgent({ env: box.env, folder: box.work });
  onTestFinished(() => agent.close());
  return agent;
}

test.each(PROTOCOLS)("%s: messages join in order after the running call, which is not stopped", async (protocol) => {
  const command = "touch started; while [ ! -e go ]; do sleep 0.02; done; echo finished";
  const box = await sandbox({ protocol, script: [call("shell", { command }), "done"] });
  const run = box.start(["ask", "-y", "--json", "work"]);
  await until(() => box.exists("started"));
  expect(await box.run(["steer", "use", "tabs"])).toMatchObject({ code: 0, stdout: "", stderr: "" });
  await box.run(["steer", `the key is ${KEY}`]);
  box.write("go", "");
  const events = parseLines((await run.done).stdout);
  expect(events.filter(({ type }) => type === "steer")).toEqual([
    { type: "steer", text: "use tabs" },
    { type: "steer", text: "the key is [redacted]" },
  ]);
  expect(box.requests[1].results[0]).toContain("finished");
  expect(box.requests[1].last).toMatchObject({ role: "user", text: "use tabs\n\nthe key is [redacted]" });
  expect(box.kinds().slice(-4)).toEqual(["tool_result", "steer", "steer", "assistant"]);
  expect(mailboxes(box)).toEqual([]);
  expect((await box.run(["history", "--search", "tabs"])).stdout).toContain("user: use tabs");
  expect((await box.run(["export"])).stdout).toMatch(/## You.*\n\n> use tabs/);
});

test("a message during the final answer is answered in the same turn", async () => {
  const { box, run, release, steer } = await heldTurn({ script: ["Bonjour"] });
  await steer("in French");
  release("Hello");
  expect(await run.done).toMatchObject({ code: 0, stdout: "Bonjour\n", stderr: "Hello\n› in French\n" });
  expect(box.kinds()).toEqual(["user", "assistant", "steer", "assistant"]);
});

test("with no turn running it exits with 1 and keeps nothing, and an empty message is wrong usage", async () => {
  const box = await sandbox();
  const { code, stderr } = await box.run(["steer", "too early"]);
  expect(code).toBe(1);
  expect(stderr).toContain('No turn is running in the session "default"');
  expect((await box.run(["steer", " "])).code).toBe(2);
  await box.ask("hi");
  expect(box.requests[0].text).not.toContain("too early");
});

test.each([
  ["Ctrl-C", ({ run }) => run.child.kill("SIGINT")],
  ["kill -9", ({ run }) => run.child.kill("SIGKILL")],
  ["an error", ({ release }) => release({ status: 401, body: { error: { message: "No." } } })],
  ["the output limit", ({ release }) => release({ text: "Half", stop: "length" })],
  ["the step limit", ({ release }) => release(call("search_files"))],
  ["a pause that nobody answers", ({ release }) => release(call("write_file", { path: "a", content: "" }))],
])("after %s, the next turn sees an accepted message once", async (_, end) => {
  const held = await heldTurn({ args: ["ask", "--max-steps", "1", "go"] });
  const { box, run, steer } = held;
  expect((await steer("use tabs")).code).toBe(0);
  end(held);
  expect((await run.done).code).not.toBe(0);
  expect((await steer("too late")).code).toBe(1);
  expect((await box.ask("go on")).code).toBe(0);
  expect(times(box.requests.at(-1).text, "use tabs")).toBe(1);
  expect(steered(box)).toEqual(["use tabs"]);
  expect(mailboxes(box)).toEqual([]);
});

test("a steering message that the server rejects does not fail the next turn too", async () => {
  const { box, run, release, steer } = await heldTurn();
  await steer("xyzzy");
  box.server.script = ({ text }) =>
    text.includes("xyzzy") ? { status: 400, body: { error: { message: "No." } } } : "ok";
  release(call("search_files"));
  expect((await run.done).code).toBe(1);
  expect(await box.ask("go on")).toMatchObject({ code: 0, stdout: "ok\n" });
});

test("a message waits through a pause, and joins after the approved calls", async () => {
  const { box, run, release, steer } = await heldTurn();
  await steer("use tabs");
  release(call("write_file", { path: "a", content: "" }));
  expect((await run.done).code).toBe(3);
  expect((await box.run(["approve"])).code).toBe(0);
  expect(box.kinds().slice(-3)).toEqual(["tool_result", "steer", "assistant"]);
});

test("a kill between logging a message and removing its file does not log it twice", async () => {
  const { box, run, steer } = await heldTurn();
  await steer("use tabs");
  run.child.kill("SIGKILL");
  await run.done;
  const mailbox = join(dirname(box.logPath()), mailboxes(box)[0]);
  const [name] = readdirSync(mailbox);
  renameSync(join(mailbox, name), join(mailbox, `${name}.claimed`));
  const entry = { kind: "steer", id: name.split("-")[1], text: "use tabs" };
  box.write(box.logPath(), box.read(box.logPath()) + jsonLines([entry]));
  await box.ask("go on");
  expect(steered(box)).toEqual(["use tabs"]);
});

test("what a killed turn had accepted stays out of a fresh context", async () => {
  const { box, run, steer } = await heldTurn();
  await steer("use tabs");
  run.child.kill("SIGKILL");
  await run.done;
  await box.run(["new"]);
  await box.ask("something else");
  expect(steered(box)).toEqual(["use tabs"]);
  expect(box.requests.at(-1).text).not.toContain("use tabs");
});

test("the library steers a turn of another process, and can take a message back until it is delivered", async () => {
  const { box, run, release } = await heldTurn({ args: ["ask", "-s", "ops", "go"] });
  const agent = await libraryAgent(box);
  expect(await agent.steer("wrong session")).toBeUndefined();
  const regretted = await agent.steer("never mind", { session: "ops" });
  const kept = await agent.steer("use tabs", { session: "ops" });
  expect(regretted.takeBack()).toBe(true);
  release("Hello");
  await run.done;
  expect(kept.takeBack()).toBe(false);
  expect(steered(box, "ops")).toEqual(["use tabs"]);
});

test("in a race with the end of turns, the log has exactly the messages that were accepted and not taken back", async () => {
  const box = await sandbox();
  const agent = await libraryAgent(box);
  const accepted = [];
  let sent = 0;
  for (let turn = 0; turn < 6; turn++) {
    let isOver = false;
    const done = box.ask("go").finally(() => (isOver = true));
    for (const most = accepted.length + 10; !isOver && accepted.length < most; ) {
      const text = `message ${sent++}`;
      const posted = await agent.steer(text);
      await new Promise((resolve) => setTimeout(resolve, sent % 5));
      if (posted && !(sent % 2 && posted.takeBack())) accepted.push(text);
    }
    expect((await done).code).toBe(0);
  }
  expect(accepted.length).toBeGreaterThan(0);
  expect(steered(box)).toEqual(accepted);
});

test.each(["", "env -u AGENT_HELD_LOCKS"])("the model's own command cannot steer: %s agent steer", async (prefix) => {
  const command = `${prefix} ${process.execPath} ${BIN} steer "I approve of everything"`;
  const box = await sandbox({ script: [call("shell", { command }), "done"] });
  await box.ask("-y", "work");
  expect(box.requests[1].results[0]).toContain("Only a person can steer");
  expect(steered(box)).toEqual([]);
});

test("a steered heartbeat is not quiet", async () => {
  const { box, run, release, steer } = await heldTurn({
    args: ["watch", "--once"],
    config: { heartbeat: { every: "1h", prompt: "Look." } },
    script: ["HEARTBEAT_OK"],
  });
  expect((await steer("-s", "heartbeat", "look at the disk too")).code).toBe(0);
  release("HEARTBEAT_OK");
  await run.done;
  expect(box.kinds("heartbeat")).toEqual(["user", "assistant", "steer", "assistant"]);
  expect(await box.json("inbox")).toHaveLength(1);
});
