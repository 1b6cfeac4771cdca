import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";
import { sse } from "../support/wire.js";

const whole = (body) => ({ raw: (response) => response.end(JSON.stringify(body, null, 1)) });
const packed = (status, coding, bytes) => ({
  raw: (response) => response.writeHead(status, { "content-encoding": coding }).end(bytes),
});
const read = { name: "read_file", arguments: '{"path":"a"}' };
const long = "word ".repeat(5000).trim();
const files = { a: "apple" };

test.each([
  [
    "chat",
    { choices: [{ message: { tool_calls: [{ id: "c", function: read }] } }] },
    { choices: [{ message: { content: long }, finish_reason: "stop" }] },
  ],
  [
    "responses",
    { status: "completed", error: null, output: [{ type: "function_call", call_id: "c", ...read }] },
    { status: "completed", output: [{ type: "message", content: [{ type: "output_text", text: long }] }] },
  ],
  [
    "anthropic",
    { content: [{ type: "tool_use", id: "c", name: "read_file", input: { path: "a" } }], stop_reason: "tool_use" },
    { content: [{ type: "text", text: long }], stop_reason: "end_turn" },
  ],
])("one JSON reply in place of a stream works on %s", async (protocol, first, second) => {
  const box = await sandbox({ protocol, files, script: [whole(first), whole(second)] });
  expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: `${long}\n` });
  expect(box.requests[1].results[0]).toContain("apple");
});

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
])("a reply and an error compressed with %s are read", async (coding, pack) => {
  const stream = sse({ choices: [{ delta: { content: "Whole" }, finish_reason: "stop" }] });
  const box = await sandbox({ script: [packed(503, coding, pack("warming up")), packed(200, coding, pack(stream))] });
  expect(await box.ask("hi")).toMatchObject({ stdout: "Whole\n", stderr: expect.stringContaining("warming up") });
});

test("the limit on a line holds after decompression", async () => {
  const box = await sandbox({ script: [packed(200, "gzip", gzipSync(`data: ${"x".repeat(2 ** 25)}`))] });
  expect(await box.ask("hi")).toMatchObject({ code: 1, stderr: expect.stringContaining("16 MB") });
});

test("calls written as text are never run, and the third ends the turn with the remedy", async () => {
  const json = '{"name":"read_file","arguments":{"path":"a"}}';
  const script = [`I will look.\n<tool_call>\n${json}\n</tool_call>`, `[TOOL_CALLS][${json}]`, json];
  const box = await sandbox({ files, script });
  expect(await box.ask("hi")).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("--jinja") });
  expect(box.requests[2].text).toContain("written as text");
  expect(box.kinds()).not.toContain("tool_result");
  expect(await box.ask("again")).toMatchObject({ code: 0, stdout: "ok\n" });
});

const written = JSON.stringify({ name: "read_file", arguments: { path: "a" } });
const fenced = `\`\`\`json\n${written}\n\`\`\``;

test.each([
  fenced,
  `[${written}]`,
  `${written}\n${written}`,
  `<tools>\n${written}\n</tools>`,
  `{"tool_calls":[{"type":"function","function":${written}}]}`,
])("a reply of nothing but written calls is no answer: %j", async (text) => {
  const box = await sandbox({ script: [text, "Apple"] });
  expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: "Apple\n" });
});

test.each([
  `A call looks like this:\n${fenced}`,
  '{"name":"read_file","description":"Reads","parameters":{}}',
  '["<tool_call>{}"]',
  '{"sample":"Hmm.</think>Four"}',
  "It ends with </think> and then answers.",
  "</think> is the closing tag.",
])("an answer about calls or tags is kept whole: %j", async (text) => {
  const box = await sandbox({ script: [text] });
  expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: `${text}\n` });
});

test("reasoning with only its closing tag is no part of a summary", async () => {
  const box = await sandbox({ script: [long, long, long, "Let me muse.\n</think>\nWe spoke of pears."] });
  for (const message of ["one", "two", "three"]) await box.ask(message);
  expect((await box.run(["compact"])).code).toBe(0);
  await box.ask("go on");
  expect(box.requests.at(-1).text).toContain("We spoke of pears.");
  expect(box.requests.at(-1).text).not.toContain("muse");
});

test("tags quoted in code stay an answer", async () => {
  const text = 'Use `<tool_call>{}`:\n```\n<tool_call>\n{"name":"x"}\n</tool_call>\n</think>\n```';
  const box = await sandbox({ script: [text] });
  expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: `${text}\n` });
});

test.each(["Let me see.\n</think>\n\nFour", "Let me see.\n</think>Four", "Let me see.</think>Four"])(
  "reasoning that has only its closing tag is no part of the answer: %j",
  async (text) => {
    const box = await sandbox({ script: [text] });
    expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: "Four\n" });
    expect(box.kinds()).toContain("reasoning");
  },
);

test.each(["chat", "responses", "anthropic"])(
  "an empty reply after a result gets one more try on %s",
  async (protocol) => {
    const look = call("read_file", { path: "a" });
    const box = await sandbox({ protocol, files, script: [look, "", "Apple", look, "", ""] });
    expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: "Apple\n" });
    expect(await box.ask("again")).toMatchObject({ code: 1, stderr: expect.stringContaining("no answer") });
  },
);

test("a model without tools points to --no-tools, with no trials", async () => {
  const refusal = { status: 400, body: { error: { message: "gemma:2b does not support tools" } } };
  const box = await sandbox({ files, script: [call("read_file", { path: "a" }), refusal] });
  expect(await box.ask("hi")).toMatchObject({ code: 1, stderr: expect.stringContaining("--no-tools") });
  expect(box.requests).toHaveLength(2);
});

test("a Responses item with no status goes back as completed, in its own turn as in the next", async () => {
  const reasoning = { type: "reasoning", id: "rs", summary: [], encrypted_content: "sealed" };
  const output = [reasoning, { type: "function_call", id: "fc", call_id: "c", ...read }];
  const box = await sandbox({ protocol: "responses", files, script: [whole({ status: "completed", output })] });
  await box.ask("go");
  await box.ask("again");
  const statuses = box.requests.slice(1).map(({ body }) => body.input.find(({ id }) => id === "fc").status);
  expect(statuses).toEqual(["completed", "completed"]);
});
