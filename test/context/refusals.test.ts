import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const refusal = (status, message) => ({ status, body: { error: { message } } });
const png = (name, bytes = 100) => Buffer.from(`\x89PNG\r\n${name}`.padEnd(bytes, "."), "latin1");
const imagesIn = ({ body }) =>
  [...JSON.stringify(body).matchAll(/base64,([^"]+)/g)].map(([, data]) => /\n(\w+)/.exec(atob(data))[1]);

test.each([
  ["a limit in megabytes", refusal(413, "Request too large: the limit is 10 MB")],
  ["a limit too small to be a window", refusal(400, "context length is 16")],
])("%s is not taken for the window", async (_, reply) => {
  const box = await sandbox({ log: plainTurns(10), script: [reply] });
  await box.ask("one");
  await box.ask("two");
  expect(JSON.parse(box.read(join(box.logPath(), "../history.skip")))["custom/m"].window).toBeGreaterThanOrEqual(4096);
  expect(box.kinds()).not.toContain("summary");
});

test("a limit on max_tokens is no overflow, whatever else it mentions", async () => {
  const words =
    "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model";
  const box = await sandbox({ log: plainTurns(10), script: () => refusal(400, words) });
  expect((await box.ask("one")).code).toBe(1);
  expect(box.requests).toHaveLength(1);
  expect(existsSync(join(box.logPath(), "../history.skip"))).toBe(false);
});

test("after a passing refusal without numbers, pages of output keep a useful size", async () => {
  const read = call("read_file", { path: "big" });
  const script = [read, refusal(400, "context length exceeded"), read];
  const box = await sandbox({ script, files: { big: "some words\n".repeat(3000) } });
  expect((await box.ask("read")).code).toBe(0);
  expect(box.requests.at(-1).last.text.length).toBeGreaterThan(2500);
});

test.each([
  ["commentary", call("write_file", { path: "a.txt", content: "fine" }, { text: "A poison word." })],
  ["a short argument", call("write_file", { path: "a.txt", content: "poison" })],
])("a word that a filter refuses in %s costs only that, and what was done stays known", async (_, reply) => {
  const replies = [reply];
  const script = ({ body }) =>
    JSON.stringify(body).includes("poison") ? refusal(400, "Nope.") : (replies.shift() ?? "ok");
  const box = await sandbox({ script, log: plainTurns(1) });
  expect(await box.ask("-y", "write")).toMatchObject({ code: 0, stderr: expect.stringContaining("took it without") });
  const sent = box.requests.length;
  await box.ask("and?");
  expect(box.requests).toHaveLength(sent + 1);
  expect(box.requests.at(-1).text).toMatch(/^question 0[\s\S]*Created a\.txt/);
});

test.each([
  ["a 400", refusal(400, "Nope.")],
  ["a 500", { ...refusal(500, "Oops."), headers: { "retry-after-ms": "1" } }],
  ["a filter's stop", { text: "I", stop: "refused" }],
])("an answer that gets %s when it is sent back fails one turn at most", async (_, reply) => {
  const script = ({ text, last }) => (text.includes("poison") ? reply : last.text === "one" ? "A poison word." : "ok");
  const box = await sandbox({ script, log: plainTurns(1) });
  const codes = [];
  for (const prompt of ["one", "two", "three", "four"]) codes.push((await box.ask(prompt)).code);
  expect(codes).toEqual([0, 1, 0, 0]);
  expect(box.requests.at(-1).text).toMatch(/^question 0\nanswer 0.*\none\n\[Left out/);
});

test("nothing is recorded of trials that did not help", async () => {
  const box = await sandbox({
    script: [call("read_file", { path: "a" }, { text: "Reading." })],
    files: { a: "content" },
  });
  await box.ask("one");
  box.server.script = () => refusal(400, "The account is locked.");
  expect((await box.ask("two")).stderr).toContain("The account is locked");
  await box.ask("three");
  expect(box.requests.length).toBeLessThan(12);
  box.server.script = [];
  await box.ask("four");
  expect(box.requests.at(-1).text).toBe("one\nReading.\ncontent\nok\nfour");
});

test.each([refusal(403, "Multimodal is not enabled"), refusal(400, "messages[0].content must be a string")])(
  "a model that takes no images goes on without them, and says so; another model still gets them (%o)",
  async (reply) => {
    const script = (request) => (request.body.model === "blind" && imagesIn(request).length ? reply : "ok");
    const box = await sandbox({ script, files: { "a.png": png("a") } });
    await box.ask("-f", "a.png", "what is it?");
    expect(await box.ask("-m", "blind", "hi")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("without 1 image"),
    });
    expect(await box.ask("-m", "blind", "again")).toMatchObject({ code: 0, stderr: "" });
    await box.ask("look again");
    expect(imagesIn(box.requests.at(-1))).toEqual(["a"]);
  },
);

test.each([refusal(400, "It exceeds 8000 pixels."), refusal(413, "The limit is 5 MB.")])(
  "only the one bad image is left out (%o)",
  async (reply) => {
    const replies = ["ok", call("read_file", { path: "huge.png" })];
    const script = (request) => (imagesIn(request).includes("huge") ? reply : (replies.shift() ?? "ok"));
    const box = await sandbox({
      script,
      files: { "a.png": png("a"), "b.png": png("b"), "huge.png": png("huge", 600_000) },
    });
    await box.ask("-f", "a.png", "one");
    expect((await box.ask("read it")).code).toBe(0);
    expect((await box.ask("-f", "b.png", "and this?")).code).toBe(0);
    expect(imagesIn(box.requests.at(-1))).toEqual(["a", "b"]);
  },
);

test("past a limit on images the oldest goes, and old images are not sent for ever", async () => {
  const box = await sandbox({ script: (request) => (imagesIn(request).length > 2 ? refusal(400, "No.") : "ok") });
  for (const name of ["a", "b", "c"]) {
    box.write(`${name}.png`, png(name));
    expect((await box.ask("-f", `${name}.png`, "and this?")).code).toBe(0);
  }
  expect(imagesIn(box.requests.at(-1))).toEqual(["b", "c"]);
  for (let turn = 0; turn < 20; turn++) await box.ask("chat");
  expect(imagesIn(box.requests.at(-1))).toEqual([]);
});

test("a turn that acted and then failed is known to the next", async () => {
  const script = [call("write_file", { path: "a.txt", content: "x" })];
  const box = await sandbox({ script: () => script.shift() ?? refusal(400, "context length exceeded") });
  expect((await box.ask("-y", "write it")).code).toBe(1);
  box.server.script = [];
  await box.ask("and?");
  expect(box.requests.at(-1).text).toMatch(/^write it[\s\S]*Created a\.txt/);
});

test("a limit on tokens per minute that no wait can help is met with less history the second time", async () => {
  const script = ({ tokens, tools }) =>
    tokens > 6000
      ? refusal(413, `Request too large on tokens per minute (TPM): Limit 6000, Requested ${tokens}`)
      : tools.length
        ? "ok"
        : "gist";
  const box = await sandbox({ script, log: plainTurns(100, 400) });
  expect((await box.ask("one")).code).toBe(1);
  expect((await box.ask("two")).code).toBe(0);
});
