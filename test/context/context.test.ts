import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS, sse } from "../support/wire.js";

const skipPath = (box) => join(box.logPath(), "../history.skip");
const config = { compaction: false };

test.each(PROTOCOLS)(
  "%s: with numbers, 600 turns go in two requests and about half the window stays",
  async (protocol) => {
    const box = await sandbox({ protocol, window: 8000, log: plainTurns(650, 400), config });
    expect(await box.ask("now")).toMatchObject({ code: 0, stderr: expect.stringMatching(/left out \d+ older turns/) });
    expect(box.requests).toHaveLength(2);
    expect(box.requests[1].tokens / 8000).toBeCloseTo(0.55, 0.7);
    expect(box.requests[1].messages[0].text).toMatch(/left out[\s\S]*question \d+$/);
    await box.ask("next");
    expect(box.requests).toHaveLength(3);
    expect(box.requests[2].messages[0]).toEqual(box.requests[1].messages[0]);
  },
);

test("the start is kept per model, and deleting it gives the old turns back", async () => {
  const box = await sandbox({ window: 4000, log: plainTurns(100, 400), config });
  await box.ask("now");
  box.server.window = undefined;
  await box.ask("-m", "large", "other model");
  expect(box.requests.at(-1).messages[0].text).toBe("question 0");
  await box.ask("same model");
  expect(box.requests.at(-1).text).not.toContain("question 0");
  rmSync(skipPath(box));
  await box.ask("same model");
  expect(box.requests.at(-1).messages[0].text).toBe("question 0");
});

test("three requests are enough when the newest turns are far denser than the rest", async () => {
  const tokensOf = ({ text, bytes }) => Math.ceil(bytes / 8) + (text.match(/#/g)?.length ?? 0);
  const dense = plainTurns(100).map((entry) => ({ ...entry, text: "#".repeat(200) }));
  const refuse = (request) => ({
    status: 400,
    body: { error: { message: `prompt is too long: ${tokensOf(request)} tokens > 8000 maximum` } },
  });
  const box = await sandbox({
    log: [...plainTurns(900, 1000), ...dense],
    config,
    script: (request) => (tokensOf(request) > 8000 ? refuse(request) : "ok"),
  });
  expect([(await box.ask("now")).code, box.requests.length]).toEqual([0, 3]);
});

test.each(["The conversation is too long for this model", "prompt is too long: 10 tokens > 900000 maximum"])(
  "halves on: %s",
  async (overflow) => {
    const box = await sandbox({ window: 8000, overflow, log: plainTurns(650, 400), config });
    expect((await box.ask("now")).code).toBe(0);
    expect(box.requests.length).toBeLessThanOrEqual(6);
  },
);

test("an overflow inside a 200 stream trims, and a per-minute limit does not", async () => {
  const inStream = {
    raw: (response) => response.end(sse({ type: "error", error: { code: "context_length_exceeded", message: "no" } })),
  };
  const perMinute = {
    status: 413,
    body: { error: { message: "Request too large on tokens per minute (TPM): Limit 6000, Requested 12328" } },
  };
  const box = await sandbox({ protocol: "responses", log: plainTurns(10), script: [perMinute, inStream] });
  expect([(await box.ask("one")).code, box.requests.length, existsSync(skipPath(box))]).toEqual([1, 1, false]);
  expect([(await box.ask("two")).code, existsSync(skipPath(box))]).toEqual([0, true]);
});

test("a turn too large by itself shrinks its oldest results, and the next turn still sees it", async () => {
  const files = Object.fromEntries([1, 2, 3].map((n) => [`${n}.txt`, `file ${n}\n`.repeat(700)]));
  const box = await sandbox({
    window: 4000,
    files,
    config,
    script: [1, 2, 3].map((n) => call("read_file", { path: `${n}.txt` })),
  });
  expect((await box.ask("the question")).code).toBe(0);
  const { messages, results } = box.requests.at(-1);
  expect(messages[0].text).toBe("the question");
  expect(box.read(/in (\/\S+)/.exec(results[0])[1])).toBe(files["1.txt"]);
  const sent = box.requests.length;
  await box.ask("and then?");
  expect([box.requests.length, box.requests.at(-1).messages[0].text]).toEqual([sent + 1, "the question"]);
});

test("a message that can never fit is an error that costs no context", async () => {
  const box = await sandbox({ window: 4000, log: plainTurns(5) });
  expect(await box.run(["ask"], { input: "x".repeat(50_000) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("does not fit"),
  });
  await box.ask("small");
  expect(box.requests.at(-1).messages).toHaveLength(11);
});

test("context_tokens trims before sending, and caps tool output at a quarter", async () => {
  const box = await sandbox({
    log: plainTurns(200, 400),
    script: [call("shell", { command: "seq 100000" })],
    config: { ...config, providers: { custom: { context_tokens: 4000 } } },
  });
  await box.ask("-y", "now");
  expect(Math.max(...box.requests.map(({ tokens }) => tokens))).toBeLessThan(4000);
  expect(box.requests[1].last.text.length).toBeLessThanOrEqual(3000);
});

test("Ollama's reported window trims first, loading the model if need be", async () => {
  let isLoaded = false;
  const routes = {
    "/api/ps": () => ({ models: isLoaded ? [{ name: "m:latest", context_length: 4096 }] : [] }),
    "/api/generate": () => {
      isLoaded = true;
      return {};
    },
  };
  const box = await sandbox({ routes, log: plainTurns(200, 400), config });
  await box.run(["ask", "-m", "ollama", "hi"], { env: { OLLAMA_HOST: box.server.origin.slice(7) } });
  expect(box.requests[0].tokens).toBeLessThan(4096);
  expect(box.requests[0].headers.authorization).toBeUndefined();
});

test("a reply that runs into the end of the window is asked for again with less", async () => {
  const box = await sandbox({
    log: plainTurns(30, 400),
    config,
    models: [{ id: "m", meta: { n_ctx: 4096 } }],
    script: [{ text: "Ha", stop: "length", input: 4090, output: 6 }],
  });
  expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: "ok\n" });
});

test("long piped input is guarded, with a notice", async () => {
  const box = await sandbox();
  const input = `start\n${"line\n".repeat(200_000)}end`;
  const { stderr } = await box.run(["ask", "sum up"], { input });
  expect(box.read(/rest in (\S+)\.$/m.exec(stderr)[1])).toBe(input);
  expect(box.requests[0].last.text).toMatch(/^sum up\n\nstart\n[\s\S]*bytes left out[\s\S]*end$/);
  expect(box.requests[0].last.text.length).toBeLessThan(263_000);
});

test.each([undefined, "context length exceeded"])(
  "one huge result costs no earlier turns, and its pages fit (%s)",
  async (overflow) => {
    const follow = ({ last }) => call("read_file", { path: /in (\/\S+)/.exec(last.text)?.[1] ?? "big" });
    const script = (request) => (request.last.text.includes("offset=") ? "read it" : follow(request));
    const box = await sandbox({
      window: 4096,
      overflow,
      config,
      script,
      log: plainTurns(10),
      files: { big: "some words\n".repeat(2400) },
    });
    expect((await box.ask("read big")).stdout).toBe("read it\n");
    expect(box.requests.at(-1).messages[0].text).toBe("question 0");
  },
);

test("a call with huge arguments is shortened too", async () => {
  const box = await sandbox({
    window: 4096,
    config,
    log: plainTurns(10),
    script: [call("write_file", { path: "f", content: "x".repeat(20_000) })],
  });
  expect((await box.ask("-y", "write")).code).toBe(0);
  expect([box.read("f").length, box.requests.at(-1).messages[0].text]).toEqual([20_000, "question 0"]);
});

test("what the server rejects does not fail later turns, and a failed message is not acted on", async () => {
  const script = ({ text, last }) => {
    if (text.includes("poison")) return { status: 400, body: { error: "unacceptable content" } };
    return last.text === "read"
      ? call("read_file", { path: "p" })
      : last.text.endsWith("delete it")
        ? { status: 401, body: {} }
        : "ok";
  };
  const box = await sandbox({ script, files: { p: "poison" } });
  const codes = [];
  for (const prompt of ["poison", "read", "delete it", "hello"]) codes.push((await box.ask(prompt)).code);
  expect(codes).toEqual([1, 0, 1, 0]);
  expect(box.requests.at(-1).last.text).toMatch(/delete it\n\n.*got no reply.*\n\nhello$/);
});
