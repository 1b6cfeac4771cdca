// Undo, redo and forks where they meet summaries, sub-agents and the person's own work.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const agents = { auto_spawn: [{ name: "ann", system_prompt: "Work.", tools: ["write_file"] }] };
const config = { agents, permissions: { allow: ["write_file"] } };
const write = (path) => call("write_file", { path, content: "made" });
const turn = (id, ...more) => [{ kind: "user", id, text: `ask ${id}` }, { kind: "assistant", text: "ok" }, ...more];
const nextRequest = async (box, ...args) => (await box.ask("--dry-run", "next", ...args)).stdout;

test.each(["new", "compact"])("after %s, redo does not bring back the sub-agent's half of a turn", async (command) => {
  const script = ["ok", "ok", call("send_agent_message", { id: "ann", text: "do it" }), write("f"), "done", "ok"];
  const box = await sandbox({ config, script });
  for (const word of ["one", "two", "three"]) await box.ask(word);
  await box.run(["undo"]);
  await box.run([command]);
  expect(await box.run(["redo"])).toMatchObject({ code: 1 });
  expect(box.exists("f")).toBe(false);
});

test("undo takes back a summary that was written from one that tells of the turn", async () => {
  const first = { kind: "summary", text: "knows of c", before: "b", through: "c" };
  const second = { kind: "summary", text: "still knows of c", before: "c" };
  const box = await sandbox({ log: [...turn("a"), ...turn("b"), ...turn("c", first, second)] });
  await box.run(["undo"]);
  expect(await nextRequest(box)).not.toContain("knows of c");
  await box.run(["redo"]);
  expect(await nextRequest(box)).toContain("still knows of c");
});

test("undo takes back a later summary whose writer saw the turn, though it does not cover it", async () => {
  const summary = { kind: "summary", text: "knows of c", before: "b", through: "beat" };
  const beat = turn("beat", summary, { kind: "exclude", turn: "beat", reason: "quiet" });
  const box = await sandbox({ log: [...turn("a"), ...turn("b"), ...turn("c"), ...beat] });
  expect((await box.run(["undo"])).stdout).toContain('Undid "ask c"');
  expect(await nextRequest(box)).not.toContain("knows of c");
});

test("a fork at a turn has the sub-agents as they were then, whatever was sent or undone since", async () => {
  const box = await sandbox({ config, script: [write("f")] });
  const send = (...args) => box.run(["agents", "send", "ann", ...args]);
  const forkAtTheTurn = async (name) => {
    await box.run(["sessions", "fork", name, "--at", box.entries()[0].id]);
    await send("well?", "-s", name);
    return box.requests.at(-1).text;
  };
  await send("earlier");
  await box.ask("the turn");
  for (const _ of [1, 2]) await box.run(["undo"]);
  expect(await forkAtTheTurn("undone")).toContain("earlier");
  await send("later");
  expect(await forkAtTheTurn("sent")).not.toContain("later");
});

test("a fork at a turn keeps the sub-agents that it spawned, and none that were spawned after it", async () => {
  const spec = (name) => ({ name, system_prompt: "Work." });
  const script = [call("spawn_agent", { spec: spec("bob") })];
  const box = await sandbox({ config, script, files: { "cy.yaml": JSON.stringify(spec("cy")) } });
  await box.ask("the turn");
  await box.run(["agents", "spawn", "cy.yaml"]);
  await box.run(["sessions", "fork", "copy", "--at", box.entries()[0].id]);
  expect((await box.json("agents", "list", "-s", "copy")).map(({ id }) => id)).toEqual(["ann", "bob"]);
});

test("what the person saves while a command runs is still to be had after an undo and a new turn", async () => {
  const command = "touch started; until [ -e saved ]; do sleep 0.02; done";
  const box = await sandbox({ script: [call("shell", { command })], files: { notes: "old" } });
  execFileSync("git", ["init", "-q"], { cwd: box.work, env: box.env });
  const asking = box.ask("go", "--yes");
  await until(() => box.exists("started"));
  box.write("notes", "my work");
  box.write("film", Buffer.alloc(21 * 1024 * 1024));
  box.write("saved", "");
  await asking;
  const { stdout } = await box.run(["undo"]);
  await box.ask("next");
  expect(stdout).toContain("while a command ran");
  const folder = /(\S+undone-\w+)/.exec(stdout)[1];
  expect(readFileSync(folder + box.path("notes"), "utf8")).toBe("my work");
  expect(statSync(folder + box.path("film")).size).toBe(21 * 1024 * 1024);
});

test("what a sub-agent's killed command changed is not booked to the next message that it gets", async () => {
  const box = await sandbox({
    config: { agents: { auto_spawn: [{ name: "ann", system_prompt: "Work.", tools: ["shell"] }] } },
    files: { ".git/HEAD": "ref: refs/heads/main\n" },
    script: [
      call("shell", { command: "echo x >made; sleep 30" }),
      call("send_agent_message", { id: "ann", text: "hi" }),
    ],
  });
  const killed = box.start(["agents", "send", "ann", "-y", "make it"]);
  await until(() => box.exists("made"));
  killed.child.kill("SIGKILL");
  await killed.done;
  // A killed command counts as running for a moment longer.
  await sleep(300);
  await box.ask("-y", "greet");
  expect((await box.run(["undo"])).stdout).toContain('Undid "greet"');
  expect(box.exists("made")).toBe(true);
  expect((await box.run(["undo"])).stdout).toContain('Undid "make it"');
  expect(box.exists("made")).toBe(false);
});

test.each(["undo", "redo"])("another session's %s during a command is not booked to that command", async (action) => {
  const command = "touch own; until [ -e ../go ]; do sleep 0.02; done";
  const box = await sandbox({
    files: { ".git/HEAD": "ref: refs/heads/main\n" },
    script: [call("shell", { command: "echo x >theirs" }), "ok", call("shell", { command })],
  });
  await box.ask("-y", "-s", "b", "write");
  if (action === "redo") await box.run(["undo", "-s", "b"]);
  const running = box.start(["ask", "-y", "-s", "a", "wait"]);
  await until(() => box.exists("own"));
  await box.run([action, "-s", "b"]);
  box.write("../go", "");
  await running.done;
  expect((await box.json("undo", "-s", "a")).files.map(({ path }) => path)).toEqual([box.path("own")]);
  expect(box.exists("theirs")).toBe(action === "redo");
});

test("a command that repeats what another session undid just before it keeps its change", async () => {
  const box = await sandbox({
    files: { ".git/HEAD": "ref: refs/heads/main\n" },
    script: [write("f"), "ok", call("shell", { command: "rm f" })],
  });
  await box.ask("-y", "-s", "b", "write");
  await box.run(["undo", "-s", "b"]);
  box.write("f", "made");
  await box.ask("-y", "-s", "a", "remove");
  await box.run(["undo", "-s", "a"]);
  expect(box.read("f")).toBe("made");
});
