import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listConversations } from "../../src/commands/conversations.ts";
import { createRuntime } from "../../src/commands/create-runtime.ts";
import { forkSession } from "../../src/commands/sessions.ts";
import { call } from "../support/fake-server.js";
import { jsonLines, KEY, plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const turn = (id, more = {}) => [
  { kind: "user", id, text: `ask-${id}`, ...more },
  { kind: "assistant", text: `say-${id}` },
];
const undo = (id) => ({ kind: "exclude", turn: id, reason: "undo" });
const NEW = { kind: "new" };
const callerIn = (box) => ({
  runtime: createRuntime({ env: box.env, folder: box.work }),
  options: {},
  front: { signal: new AbortController().signal },
});
async function seenIn(box, session) {
  await box.ask("-s", session, "next");
  return [...new Set(box.requests.at(-1).text.match(/(?<=ask-)\w|SUMMARY/g))].join("");
}

const LOG = [
  ...turn("a"),
  ...turn("b"),
  undo("b"),
  ...turn("c"),
  { kind: "summary", text: "SUMMARY" },
  ...turn("d"),
  NEW,
  ...turn("e"),
];

test.each([
  [{ at: "a" }, "a"],
  [{ at: "b" }, "ab"],
  [{ at: "c" }, "ac"],
  [{ at: "d" }, "SUMMARYd"],
  [{ at: "e" }, "e"],
  [{ before: "a" }, ""],
  [{ before: "c" }, "a"],
  [{ before: "e" }, ""],
])("a fork %j has the context of that moment", async (point, seen) => {
  const box = await sandbox({ log: LOG });
  await forkSession(callerIn(box), "copy", point);
  expect(await seenIn(box, "copy")).toBe(seen);
  expect(box.entries()).toEqual(LOG);
});

test("a turn without an id goes by its offset, and a wrong id makes no session", async () => {
  const box = await sandbox({ log: plainTurns(3) });
  const [, { id }] = await box.json("history");
  await box.run(["sessions", "fork", "copy", "--at", id]);
  expect(box.entries("copy")).toEqual(plainTurns(2));
  for (const wrong of ["nope", "@3", "@99999", ""]) {
    const run = await box.run(["sessions", "fork", "other", "--at", wrong]);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("has no turn") });
  }
  expect(box.exists(box.logPath("other"))).toBe(false);
});

test("a fork takes sub-agents back to the same turn, also one that was undone", async () => {
  const agents = { auto_spawn: [{ name: "ann", system_prompt: "Work." }] };
  const send = (text) => [call("send_agent_message", { id: "ann", text }), "did it", "ok"];
  const box = await sandbox({ config: { agents }, script: ["one", "two"].flatMap(send) });
  for (const word of ["first", "second"]) await box.ask("-y", word);
  await box.run(["undo"]);
  const ids = (await box.json("history")).map(({ id }) => id);
  for (const [index, id] of ids.entries()) {
    await box.run(["sessions", "fork", `f${index}`, "--at", id]);
    const kinds = box.kinds(`f${index}/agents/ann`);
    expect(kinds.filter((kind) => kind === "user")).toHaveLength(index + 1);
    expect(kinds).not.toContain("exclude");
  }
});

test("a fork at a paused turn leaves the question with the original", async () => {
  const box = await sandbox({ script: [call("write_file", { path: "f", content: "x" })] });
  await box.ask("write");
  await box.run(["sessions", "fork", "copy", "--at", (await box.json("history"))[0].id]);
  expect((await box.json("pending")).map(({ session }) => session)).toEqual(["default"]);
});

test("conversations are listed for this project or for all, each with its last turn that was not undone", async () => {
  const box = await sandbox({ files: { ".git/HEAD": "" } });
  const on = (day, folder = box.path("src")) => ({ time: `2026-01-0${day}T00:00:00.000Z`, folder });
  const log = [...turn("a", on(1)), ...turn("b", on(2)), undo("b"), NEW, NEW, ...turn("c", on(4))];
  box.write(box.logPath("one"), jsonLines(log));
  box.write(box.logPath("two"), jsonLines(turn("x", on(3, "/elsewhere"))));
  expect(await listConversations(callerIn(box))).toEqual([
    { session: "one", folder: box.work, title: "ask-c", updated: on(4).time, isOpen: true, lastTurn: "c" },
    { session: "one", folder: box.work, title: "ask-a", updated: on(1).time, isOpen: false, lastTurn: "a" },
  ]);
  const all = await listConversations(callerIn(box), { allProjects: true });
  expect(all.map(({ lastTurn }) => lastTurn)).toEqual(["c", "x", "a"]);
});

test("a title is the person's first message since the fresh start, masked and on one inert line", async () => {
  const text = `fix\n\x1b[2J ${"x".repeat(40)} ${KEY}`;
  const box = await sandbox({
    log: [...turn("a"), NEW, ...turn("h", { origin: "heartbeat" }), ...turn("b", { text })],
  });
  expect(await box.json("sessions")).toMatchObject([{ folder: null, title: `fix ␛[2J ${"x".repeat(40)} [redacted]` }]);
});

test("the title of a long log follows the log when it grows or is replaced", async () => {
  // More than one listing scans, and less than two do.
  const long = plainTurns(12, 1_000_000);
  const box = await sandbox({ log: [...turn("a"), NEW, ...turn("b"), ...long] });
  const title = async () => (await box.json("sessions"))[0].title;
  await title();
  expect(await title()).toBe("ask-b");
  appendFileSync(box.logPath(), jsonLines([NEW, ...turn("c")]));
  expect(await title()).toBe("ask-c");
  box.write(box.logPath(), jsonLines([...turn("d"), ...long, ...plainTurns(50)]));
  expect(await title()).toBe("ask-d");
});

test("history --all names each turn's session, newest first, with and without a search", async () => {
  const box = await sandbox();
  const on = (day, text) => turn(`t${day}`, { time: `2026-01-0${day}T00:00:00.000Z`, text });
  box.write(box.logPath("one"), jsonLines([...on(1, "gnu"), ...on(3, "yak"), ...on(5, "gnu"), undo("t5")]));
  box.write(box.logPath("two"), jsonLines([...on(2, "gnu"), ...on(4, "yak")]));
  const found = async (...args) =>
    (await box.json("history", "--all", ...args)).map(({ session, id }) => `${session} ${id}`);
  expect(await found("-n", "3")).toEqual(["one t5", "two t4", "one t3"]);
  expect(await found("--search", "GNU")).toEqual(["one t5", "two t2", "one t1"]);
  expect((await box.run(["history", "--all"])).stdout).toMatch(/^── .* in one \(left out of the context\)\n/);
});

test("the id that history prints is the one that fork --at takes", async () => {
  const box = await sandbox({ script: () => "ok" });
  for (const word of ["apple", "banana"]) await box.ask(word);
  const [, id] = /, turn (\S+)/.exec((await box.run(["history"])).stdout);
  await box.run(["sessions", "fork", "retry", "--at", id]);
  expect(box.entries("retry").flatMap(({ kind, text }) => (kind === "user" ? text : []))).toEqual(["apple"]);
});
