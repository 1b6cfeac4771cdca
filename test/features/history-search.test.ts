import { mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ownExcerpt, savedExcerpt } from "../../src/features/history-search/excerpt.ts";
import { fold } from "../../src/features/history-search/fold.ts";
import { probeFor } from "../../src/features/history-search/probe.ts";
import { rawText } from "../../src/features/history-search/raw-text.ts";
import { queryFor, searchLog } from "../../src/features/history-search/search.ts";
import { guardOutput } from "../../src/tools/guard.ts";
import { call } from "../support/fake-server.js";
import { fuzz } from "../support/fuzz.js";
import { jsonLines } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const escaped = (json) =>
  json.replace(/[^\0-~]|[<>]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
const user = (text) => ({ kind: "user", text });
const filler = (count, name = "filler") =>
  Array.from({ length: count }, (_, index) => `${name} ${index} of many\n`).join("");
const search = (...queries) => ({ calls: queries.map((query) => ({ name: "search_history", args: { query } })) });

function session() {
  const output = mkdtempSync(join(tmpdir(), "turnlog-"));
  onTestFinished(() => rmSync(output, { recursive: true }));
  const files = { log: join(output, "history.jsonl"), output };
  return {
    output,
    async hits(log, query) {
      writeFileSync(files.log, Array.isArray(log) ? jsonLines(log) : log);
      const hits = [];
      for await (const hit of searchLog(files, queryFor(query))) hits.push(hit);
      return hits;
    },
    guarded(text) {
      const guard = guardOutput({ limit: 4000, folder: output, secrets: [] });
      guard.write(text);
      return guard.end();
    },
  };
}

test.each([
  ["STRASSE", "Straße"],
  ["STRAẞE", "strasse"],
  ["istanbul", "İstanbul"],
  ["ISPARTA", "ısparta"],
  ["crème", "cre\u0300me"],
  ["한국어", "한국어".normalize("NFD")],
  ["οδοσ", "ΟΔΟΣ"],
  ["οδος", "οδοσ"],
  ["office", "oﬃce"],
  ["abc123", "ＡＢＣ１２３"],
  ["ガイド", "ｶﾞｲﾄﾞ"],
])("%s and %s find each other, also through escapes", async (one, other) => {
  const { hits } = session();
  for (const [query, text] of [
    [one, other],
    [other, one],
  ]) {
    const asCall = { kind: "tool_call", id: "a", name: "shell", arguments: escaped(JSON.stringify({ text })) };
    const log = jsonLines([user(text), asCall, user("other")]) + escaped(jsonLines([user(text)]));
    expect(await hits(log, query), query).toHaveLength(3);
  }
});

test("an accent counts in either form", async () => {
  expect(await session().hits([user("café"), user("cafe\u0301")], "cafe")).toEqual([]);
});

test("the search finds just what folding every entry would find", async () => {
  const { hits } = session();
  const letters = [
    ...'sSßẞſtﬆfiIİıﬁﬃeéÉệσςΣαᾳΐι한하ᄒ가ガｶﾞＡa𝐚㎏kKǆŉ½1¨ำาक़क😀<"\\/\b\x1b \n',
    ..."\u0301\u0323\u0302\u0307\u0344\u0345\u1161\u11ab",
  ];
  const text = fc.array(fc.constantFrom(...letters), { maxLength: 10 }).map((parts) => parts.join(""));
  const form = fc.constantFrom("NFC", "NFD", "NFKC", "NFKD");
  const inputs = [fc.array(text, { minLength: 1, maxLength: 6 }), fc.nat(8), fc.nat(5), form, fc.boolean()];
  const property = fc.asyncProperty(...inputs, async (texts, from, length, form, isEscaped) => {
    const query = [...texts[0].normalize(form)].slice(from, from + length + 1).join("");
    const words = fold(query).split(/\s+/).filter(Boolean);
    const expected = texts.filter((each) => words.length && words.every((word) => fold(each).includes(word)));
    const log = jsonLines(texts.map(user));
    const found = await hits(isEscaped ? escaped(log) : log, query);
    expect(found.map((hit) => hit.text).reverse()).toEqual(expected);
  });
  await fc.assert(property, fuzz(1500));
});

test("no character of Unicode hides from the probe for what it folds to", () => {
  const missed = [];
  for (let code = 0x80; code <= 0x10ffff; code += code >= 0xac00 && code < 0xd700 ? 97 : 1) {
    const character = String.fromCodePoint(code);
    if (character.toUpperCase().toLowerCase().normalize("NFKD") === character && character.toUpperCase() === character)
      continue;
    const raw = rawText(Buffer.from(`0${character}0`));
    if (!probeFor(fold(`0${character}0`))(raw).test(raw.text)) missed.push(character);
  }
  expect(missed).toEqual([]);
});

test("the excerpt is cut around the match, though folding moved it", async () => {
  const [hit] = await session().hits([user(`${"ßﬃ ".repeat(900)}Straße 7${" e\u0301".repeat(900)}`)], "strasse");
  expect(ownExcerpt(hit, 30)).toMatch(/^….{9,10}Straße 7.*…$/);
});

test("a word is found wherever it lies in a saved file, even in one long line", async () => {
  const { hits, guarded } = session();
  for (const distance of [3000, 262_140, 274_510, 274_545, 276_750, 600_000]) {
    const { text, path } = guarded(`one\ntwo\n${"x".repeat(distance)}Straße${"y".repeat(300_000)}`);
    const [hit] = await hits([user(text)], "xSTRASSEy");
    expect(hit, `at ${distance}`).toBeDefined();
    expect(savedExcerpt(hit.saved, 30)).toEqual({ path, line: 3, text: expect.stringContaining("xStraßey") });
  }
});

test("only a plain file in this session's folder that an overflow note names is read", async () => {
  const [here, elsewhere] = [session(), session()];
  const { text, path } = elsewhere.guarded(`${filler(900)}needle\n${filler(900)}`);
  const local = join(here.output, readdirSync(elsewhere.output)[0]);
  writeFileSync(join(here.output, "abcdefghi.txt"), "needle");
  const log = [user(text), user(text.replace(path, join(here.output, "abcdefghi.txt")))];
  expect(await here.hits(log, "needle")).toEqual([]);
  symlinkSync(path, local);
  expect(await here.hits(log, "needle")).toEqual([]);
  renameSync(path, local);
  expect((await here.hits(log, "needle")).map(({ saved }) => saved.path)).toEqual([local]);
});

test("the middles of old input and output are found in order, with a file and line that can be read", async () => {
  const box = await sandbox({
    files: { "build.log": `${filler(9000)}Größe is 43\n${filler(9000, "more")}` },
    script: [call("shell", { command: "cat build.log" }), "Seen.", search("GRÖSSE", "größe manual")],
  });
  await box.run(["ask", "-y", "read the manual"], { input: `${filler(20_000)}Größe is 42\nGröße\n${filler(20_000)}` });
  await box.run(["new"]);
  await box.ask("and now?");
  const [both, one] = box.requests
    .at(-1)
    .results.map((text) => [...text.matchAll(/^\[\d{4}-.*?\] (\w+), in (\S+) line (\d+)/gm)]);
  expect(both.map(([, who, , line]) => `${who} ${line}`)).toEqual(["result 9001", "user 20001"]);
  expect(one.map(([, who]) => who)).toEqual(["user"]);
  const [, , path] = both[0];
  expect(dirname(path)).toBe(join(dirname(box.logPath()), "output"));
  box.server.script = [call("read_file", { path, offset: 9001, limit: 1 })];
  await box.ask("look");
  expect(box.requests.at(-1).results.at(-1)).toContain("Größe is 43");

  const { stdout } = await box.run(["history", "--search", "grösse manual"]);
  expect(stdout).toMatch(/^in \S+ line 20001: …[^…]*Größe is 42/m);
});

test("the current turn is searched, but not its visible question nor the tool's own traffic", async () => {
  const box = await sandbox({
    files: { "a.txt": "the gate is green" },
    script: [
      call("read_file", { path: "a.txt" }),
      search("absent", "gate"),
      search("gate", "locker", "opening", "closing", "fewer", "absent"),
    ],
  });
  const input = `opening locker\n${filler(20_000)}locker 7391\n${filler(20_000, "more")}closing\n`;
  await box.run(["ask", "which gate and locker?"], { input: input.replaceAll("\n", "\r\n") });
  const [gate, locker, ...rest] = box.requests.at(-1).results.slice(-6);
  expect(gate.split("\n").slice(1)).toEqual([expect.stringMatching(/\] result: .*the gate is green/)]);
  expect(locker).toMatch(/\] user, in \S+ line 20002: …[^…]*locker 7391/);
  expect(rest).toEqual(Array(4).fill(expect.stringMatching(/^Nothing found/)));
});

test("agent history shows tool traffic whole where the folded words are in it", async () => {
  const output = `${filler(50)}Straße\n${filler(50)}`;
  const log = [
    user("go"),
    { kind: "tool_call", id: "a", name: "shell", arguments: "{}" },
    { kind: "tool_result", id: "a", output },
  ];
  const box = await sandbox({ log });
  expect((await box.run(["history", "--search", "STRASSE"])).stdout).toContain(output.trim());
});
