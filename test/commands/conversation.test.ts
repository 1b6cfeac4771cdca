import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { jsonLines, plainTurns, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const dated = (text, time) => [
  { kind: "user", text, time },
  { kind: "assistant", text: "noted" },
];

test("search_history finds what a fresh context hides, newest first, with dates, and can page back", async () => {
  const log = [
    ...dated('The "Größe" of C:\\tmp is 42', "2020-01-05T12:00:00Z"),
    ...plainTurns(3000, 500),
    ...dated("größe is 43 now", "2021-03-04T12:00:00Z"),
  ];
  const queries = ["GRÖßE", "c:\\TMP größe", "größe before:2021-01-01", "word", "absent"];
  const box = await sandbox({
    log,
    script: [{ calls: queries.map((query) => ({ name: "search_history", args: { query } })) }],
  });
  await box.run(["new"]);
  await box.ask("what was the größe?");
  expect(box.requests[0].messages).toHaveLength(1);
  const found = box.requests[1].results.map((text) => text.split("\n").slice(1));
  expect(found[0]).toEqual([
    expect.stringMatching(/^\[2021-03-0\d \d\d:\d\d\] user: größe is 43/),
    expect.stringMatching(/^\[2020-01-0.*42$/),
  ]);
  expect(found.slice(1).map(({ length }) => length)).toEqual([1, 1, 21, 0]);
});

test("agent history shows the last turns, or the whole turns that match", async () => {
  const escaped = '{"kind":"user","text":"caf\\u00e9 \\u001b[2J"}\n';
  const box = await sandbox({ log: escaped + jsonLines(plainTurns(30)) });
  const questions = async (...args) =>
    (await box.json("history", ...args)).map(({ entries }) => `${entries[0].text} (${entries.length})`);
  expect(await questions("-n", "2")).toEqual(["question 28 (2)", "question 29 (2)"]);
  expect(await questions("--search", "ANSWER 7")).toEqual(["question 7 (2)", "question 17 (2)", "question 27 (2)"]);
  expect((await box.run(["history", "--search", "CAFÉ"])).stdout).toContain("user: café ␛[2J");
  expect((await box.run(["history", "-n", "x"])).code).toBe(2);
});

test("undo restores files, names one that changed since, and can be repeated", async () => {
  const write = (path, content) => ({ name: "write_file", args: { path, content } });
  const script = [
    { calls: [write("a", "a1")] },
    "ok",
    { calls: [write("a", "a2"), write("a", "a3"), write("b", "b1"), write("made", "x")] },
  ];
  const box = await sandbox({ script, files: { a: "a0", b: "b0" } });
  await box.ask("-y", "one");
  await box.ask("-y", "two");
  box.write("b", "by hand");
  const before = box.read(box.logPath());
  expect((await box.run(["undo"])).stdout).toMatch(/Undid "two"[\s\S]*Left \S+\/b alone/);
  expect([box.read("a"), box.read("b"), box.exists("made")]).toEqual(["a1", "by hand", false]);
  await box.run(["undo"]);
  await box.ask("three");
  expect([box.read("a"), box.requests.at(-1).text, box.read(box.logPath()).startsWith(before)]).toEqual([
    "a0",
    "three",
    true,
  ]);
});

test("sessions: fork, list and remove, with names checked", async () => {
  const box = await sandbox({ log: plainTurns(1) });
  const codes = [];
  for (const args of [
    ["fork", "copy"],
    ["fork", "copy"],
    ["fork", "../x"],
    ["remove", ".."],
    ["remove", "none"],
  ])
    codes.push((await box.run(["sessions", ...args])).code);
  expect(codes).toEqual([0, 2, 2, 2, 2]);
  await box.ask("-s", "copy", "more");
  expect([box.requests[0].messages.length, box.entries().length]).toEqual([3, 2]);
  expect((await box.json("sessions")).map(({ name }) => name)).toEqual(["copy", "default"]);
  await box.run(["sessions", "remove", "copy"]);
  expect(readdirSync(join(box.home, "sessions"))).toEqual(["default"]);
});

test("usage has the cache hit rate, and money only where a price is known", async () => {
  const box = await sandbox({
    script: () => ({ text: "ok", input: 1000, cached: 750, output: 100 }),
    config: { providers: { custom: { prices: { m: { input: 4, cached: 0.4, output: 10 } } } } },
  });
  await box.ask("hi");
  await box.ask("-m", "unpriced", "--no-history", "hi");
  expect((await box.run(["usage"])).stdout).toMatch(
    /custom\/m +1 +1,000 +75% +100 +\$0\.0023\n.*unpriced .* -\ntotal .*≥\$0\.0023/,
  );
});

test("the chat has the same commands", async () => {
  const box = await sandbox({ log: plainTurns(3) });
  const terminal = openTerminal(box, []);
  await terminal.sees("session default");
  const steps = {
    "/context": "3 turns",
    "/undo": 'Undid "question 2"',
    "/compact": "Summarised 1 turn",
    "/usage": "cached",
    "/memory": "0 of 2,200",
    "/new": "fresh start",
    "/session fork side": "session side",
  };
  for (const [command, sign] of Object.entries(steps)) {
    await terminal.type(command, "\r");
    await terminal.sees(sign);
  }
  await terminal.type("hello", "\r");
  await until(() => box.kinds("side").at(-1) === "assistant");
  expect(box.kinds().at(-1)).toBe("new");
});

test("undo takes the last turn also if it was rejected, brings back what it pushed out, and search marks it", async () => {
  const box = await sandbox({
    window: 4000,
    config: { compaction: false },
    log: plainTurns(9, 600),
    script: [{ status: 400, body: {} }],
  });
  await box.ask("rejected");
  expect((await box.run(["undo"])).stdout).toContain('"rejected"');
  await box.ask(`wrong host\n${"x".repeat(10_000)}\nthe end`);
  await box.run(["undo"]);
  box.server.script = [call("search_history", { query: "wrong host" })];
  box.server.window = undefined;
  await box.ask("next");
  expect(box.requests.at(-1).messages[0].text).toBe("question 0");
  expect(box.requests.at(-1).last.text).toMatch(/taken back by the user[\s\S]*the end$/);
});
