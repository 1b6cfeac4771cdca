import { appendFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { showConversation } from "../../src/context/conversation.ts";
import { readHistory } from "../../src/context/history.ts";
import { toMessages } from "../../src/context/messages.ts";
import { wireRequest } from "../../src/providers/wire-request.ts";
import { linesBackward } from "../../src/store/log-reader.ts";
import { readSkip } from "../../src/store/skip.ts";
import { endpointFor } from "../support/endpoint.js";
import { fuzz } from "../support/fuzz.js";
import { isRunning, jsonLines, plainTurns, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS, readRequest } from "../support/wire.js";

test("a torn end and a damaged middle cost one warning, and old bytes stay", async () => {
  const [first, second] = [jsonLines(plainTurns(1)), jsonLines(plainTurns(2).slice(2))];
  const log = Buffer.from(
    `\ufeff${first.replaceAll("\n", "\r\n")}\0\0junk\n{"kind":"future"}\n${second}{"kind":"user","text":"é`,
  ).subarray(0, -1);
  const box = await sandbox({ log });
  expect((await box.ask("next")).stderr.match(/damaged line/g)).toEqual(["damaged line"]);
  expect((await box.ask("again")).stderr).toBe("");
  expect(box.requests[1].messages.map(({ text }) => text.slice(0, 8))).toEqual([
    "question",
    "answer 0",
    "question",
    "answer 1",
    "next",
    "ok",
    "again",
  ]);
  expect(readFileSync(box.logPath()).subarray(0, log.length + 1)).toEqual(Buffer.concat([log, Buffer.from("\n")]));
});

test("killed during the second of three calls: stand-ins once, nothing again, no orphan", async () => {
  const commands = [
    "echo one >> runs",
    "echo two >> runs; trap '' TERM; echo $$ > pid; sleep 300",
    "echo three >> runs",
  ];
  const box = await sandbox({ script: [{ calls: commands.map((command) => ({ name: "shell", args: { command } })) }] });
  const run = box.start(["ask", "-y", "go"]);
  const pid = Number(await until(() => box.exists("pid") && box.read("pid")));
  run.child.kill("SIGKILL");
  await until(() => !isRunning(pid));
  await box.ask("next");
  await box.ask("again");
  expect(box.read("runs")).toBe("one\ntwo\n");
  expect(
    box
      .entries()
      .filter(({ kind }) => kind === "tool_result")
      .map(({ status }) => status),
  ).toEqual([undefined, "interrupted", "not_started"]);
  expect(new Set(box.requests.at(-1).results).size).toBe(3);
});

test("a log of a gigabyte is read from its end, and its start then stays put", async () => {
  const box = await sandbox({ log: "", config: { compaction: false } });
  truncateSync(box.logPath(), 2 ** 30);
  appendFileSync(box.logPath(), `\n${jsonLines(plainTurns(5000, 1000))}`);
  expect((await box.ask("one")).stderr).not.toContain("damaged");
  await box.ask("two");
  expect(box.requests[0].bytes).toBeLessThan(4 * 2 ** 20);
  expect(box.requests[1].messages[0]).toEqual(box.requests[0].messages[0]);
});

test.each([
  ["deleted", (path) => rmSync(path)],
  ["replaced", (path) => [rmSync(path), writeFileSync(path, jsonLines(plainTurns(1)))]],
])("a log %s mid-turn gives an error and no answer, and the next turn works", async (_, damage) => {
  const box = await sandbox({ script: [() => [damage(box.logPath()), "lost"][1]] });
  expect(await box.ask("hi")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("deleted or replaced"),
  });
  expect((await box.ask("again")).code).toBe(0);
});

const text = fc.oneof(fc.constantFrom("", " ", "\ud83d", "a\0b", "😀"), fc.string({ unit: "binary", maxLength: 12 }));
const id = fc.constantFrom("a", "b", "", "x.y:0", "z".repeat(70));
const replay = {
  model: fc.constantFrom("custom/m", "other"),
  protocol: fc.constantFrom(...PROTOCOLS),
  native: fc.constant({ type: "reasoning", encrypted_content: "e", signature: "s" }),
};
const kind = (name, fields) => fc.record({ kind: fc.constant(name), ...fields });
const entry = fc.oneof(
  kind("user", { text }),
  kind("assistant", { text }),
  kind("reasoning", { text, ...replay }),
  kind("tool_call", { id, name: text, arguments: fc.oneof(text, fc.json(), fc.constant('{"a":"\\ud800\\u0000"}')) }),
  kind("tool_result", { id, output: text }),
  fc.record(
    {
      kind: fc.constantFrom(
        "user",
        "note",
        "new",
        "summary",
        "exclude",
        "pause",
        "shrink",
        "pointers",
        "withhold",
        "usage",
        "damage",
        "toString",
      ),
      text: fc.oneof(text, fc.jsonValue()),
      images: fc.jsonValue(),
    },
    { requiredKeys: ["kind"] },
  ),
  fc.jsonValue(),
);

test("any prefix of any log, cut at any byte, gives a valid request", async () => {
  const box = await sandbox({ log: "" });
  const property = fc.property(fc.array(entry, { maxLength: 30, size: "max" }), fc.nat(), (entries, cut) => {
    const bytes = Buffer.from(jsonLines(entries));
    writeFileSync(box.logPath(), bytes.subarray(0, cut % (bytes.length + 1)));
    const { turns, summary } = readHistory(box.logPath());
    turns.push({ id: "last", entries: [{ kind: "user", text: "next" }] });
    for (const protocol of PROTOCOLS) {
      const viewer = { model: "custom/m", protocol, lastingTools: [], pathOf: String };
      const steps = showConversation({ turns, summary }, undefined, "last", viewer)
        .view()
        .items.map(({ step }) => step);
      const messages = toMessages(steps, { loadImage() {} });
      const { body } = wireRequest({ system: "s", messages, tools: [] }, endpointFor({ protocol }));
      expect(readRequest(protocol, JSON.parse(body)).messages.at(-1).text).toContain("next");
    }
  });
  fc.assert(property, fuzz(2000));
});

test("reading backwards gives the lines that reading forwards gives, across block borders", async () => {
  const box = await sandbox({ log: "" });
  const size = fc.oneof(fc.nat(200), fc.integer({ min: 65_490, max: 65_540 }), fc.nat(400_000));
  const property = fc.property(fc.array(size, { maxLength: 8 }), fc.boolean(), (sizes, endsInNewline) => {
    const entries = sizes.map((length) => ({ kind: "user", text: "x".repeat(length) }));
    writeFileSync(box.logPath(), jsonLines(entries).slice(0, endsInNewline ? undefined : -1));
    expect([...linesBackward(box.logPath())].map((line) => line.entry.text.length).reverse()).toEqual(sizes);
  });
  fc.assert(property, fuzz(200));
});

test("no content of the skip file loses the newest turn or breaks a read", async () => {
  const box = await sandbox({ log: plainTurns(3) });
  const value = fc.oneof(fc.jsonValue(), fc.nat(300), fc.constantFrom("@0", "@5", Date.now()));
  const hint = fc
    .record({ turn: value, summary: value, window: value, learnt: value })
    .map((m) => JSON.stringify({ m }));
  const property = fc.property(fc.oneof(fc.uint8Array(), fc.json(), hint), (content) => {
    box.write("skip", content);
    expect(readHistory(box.logPath(), { skip: readSkip(box.path("skip"), "m") }).turns.at(-1).entries[0].text).toBe(
      "question 2",
    );
  });
  fc.assert(property, fuzz(1000));
});
