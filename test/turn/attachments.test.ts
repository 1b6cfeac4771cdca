import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
const files = {
  "schema.json": `\ufeff${JSON.stringify(schema)}\r\n`,
  "dot.png": PNG,
  "notes.txt": "\ufeffthe notes\r\n",
};

test.each(PROTOCOLS)("%s: text and images by --file and by read_file, stored beside the log", async (protocol) => {
  const box = await sandbox({ protocol, files, script: [call("read_file", { path: "dot.png" })] });
  await box.ask("-f", "notes.txt", "-f", "dot.png", "look");
  rmSync(box.path("dot.png"));
  await box.ask("again");
  const { messages, body } = box.requests[2];
  expect(messages[0].text).toContain('<file name="notes.txt">\nthe notes\n</file>');
  expect(JSON.stringify(body).split(PNG.toString("base64"))).toHaveLength(3);
  expect(box.read(box.logPath())).not.toContain(PNG.toString("base64"));
});

test("a model that cannot see gets a note for old images, and is not asked about a new one", async () => {
  const blind = ({ messages }) =>
    messages.some(({ images }) => images)
      ? { status: 500, body: { error: { message: "image input is not supported" } } }
      : "ok";
  const box = await sandbox({ files });
  await box.ask("-f", "dot.png", "look");
  box.server.script = blind;
  expect((await box.ask("next")).code).toBe(0);
  expect((await box.ask("-f", "dot.png", "look")).code).toBe(1);
});

test.each([
  ["missing.txt", undefined],
  ["a.pdf", "%PDF-1.7"],
  ["program", Buffer.from("7f454c46020101000000", "hex")],
])("%s is refused before anything is sent", async (name, content) => {
  const box = await sandbox({ files: content && { [name]: content } });
  expect((await box.ask("-f", name, "look")).code).toBe(2);
  expect(box.requests).toEqual([]);
});

test.each(PROTOCOLS)("%s: --schema uses the provider's own field, and allows two corrections", async (protocol) => {
  const box = await sandbox({
    protocol,
    files,
    script: ["three", '{"count": "3"}', '```json\n{"count": 3}\n```', "no", "no", "no"],
  });
  expect(await box.ask("--schema", "schema.json", "count")).toMatchObject({ code: 0, stdout: '{"count": 3}\n' });
  const { response_format, text, output_config } = box.requests[0].body;
  expect((response_format?.json_schema ?? text?.format ?? output_config.format).schema).toEqual(schema);
  expect(box.requests[2].last.text).toMatch(/count: .*integer/);
  expect(await box.ask("--schema", "schema.json", "count")).toMatchObject({ code: 1, stdout: "" });
  expect(box.requests).toHaveLength(6);
});

test("a server without structured output is asked again without, and a cut answer is not printed", async () => {
  const box = await sandbox({
    files,
    script: [
      { status: 400, body: { error: "response_format is unavailable" } },
      '{"count": 1}',
      { text: '{"cou', stop: "length" },
    ],
  });
  expect((await box.ask("--schema", "schema.json", "count")).stdout).toBe('{"count": 1}\n');
  expect(await box.ask("--schema", "schema.json", "count")).toMatchObject({ code: 4, stdout: "" });
});

test.each(["{oops", "[]", '{"type": "strnig"}', '{"properties": {"a": {"$ref": "#/nowhere"}}}'])(
  "the schema %s is exit 2",
  async (content) => {
    const box = await sandbox({ files: { s: content } });
    expect((await box.ask("--schema", "s", "go")).code).toBe(2);
    expect(box.requests).toEqual([]);
  },
);
