import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { editYamlFile } from "../../src/config/edit.ts";
import { rewriteMemory } from "../../src/features/memory/storage.ts";
import { pdfText } from "../../src/tools/pdf.ts";
import { call } from "../support/fake-server.js";
import { samplePdf } from "../support/pdf-sample.js";
import { sandbox } from "../support/test-sandbox.js";

const LOCK = `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<${"11".repeat(32)}>/U<${"22".repeat(32)}>>>`;

test("a PDF's pages are marked, and one without text says so", async () => {
  expect(await pdfText(samplePdf([["one", "two"], []]))).toBe(
    "[Page 1 of 2]\none\ntwo\n\n[Page 2 of 2 has no text. It may be scanned.]\n",
  );
});

test.each([
  ["scanned", samplePdf([[]])],
  ["locked", samplePdf([["secret"]], LOCK)],
  ["damaged", Buffer.from("%PDF-1.7")],
])("a %s PDF is called that", async (word, bytes) => {
  await expect(pdfText(bytes)).rejects.toThrow(word);
});

const little = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
const big = (text: string) => little(text).swap16();

/** What the model is given for one call of read_file. */
async function read(files, args, ...flags: string[]) {
  const box = await sandbox({ files, script: [call("read_file", args)] });
  await box.ask(...flags, "go");
  return box.requests[1].last.text;
}

test("a signal stops the reading of a PDF", async () => {
  const long = samplePdf(Array(3000).fill(["line"]));
  await expect(pdfText(long, AbortSignal.timeout(20))).rejects.toThrow(/timeout/);
});

test.each([
  ["UTF-8", "a\né\nc\n"],
  ["UTF-16LE", little("a\né\nc\n")],
  ["UTF-16BE", big("a\né\nc")],
])("a page of %s says how many lines the file has", async (_, file) => {
  expect(await read({ file }, { path: "file", offset: 2, limit: 1 })).toBe(
    "é\n[The file has 3 lines. Go on with offset=3.]",
  );
});

test("the lines of a huge file are estimated", async () => {
  expect(await read({ file: "123456789\n".repeat(1e6) }, { path: "file", limit: 1 })).toContain(
    "about 1,000,000 lines",
  );
});

test("read_file pages through a PDF", async () => {
  expect(await read({ "a.pdf": samplePdf([["one"], ["two"]]) }, { path: "a.pdf", offset: 4 })).toBe(
    "[Page 2 of 2]\ntwo\n",
  );
});

test.each([
  ["a PDF", samplePdf([["hello"]]), "[Page 1 of 1]\nhello"],
  ["UTF-16", big("été 😀\r\n".repeat(9000)), "été 😀\n".repeat(9000).trim()],
])("%s can be attached and piped", async (_, file, text) => {
  const box = await sandbox({ files: { file } });
  expect(await box.run(["ask", "-f", "file", "go"], { input: file })).toMatchObject({ code: 0, stderr: "" });
  expect(box.requests[0].last.text).toContain(`${text}\n\n<file name="file">\n${text}\n</file>`);
});

test("Latin-1 is read, and reported in the same words everywhere", async () => {
  const file = Buffer.from("a été créé à", "latin1");
  const box = await sandbox({ files: { file, "AGENTS.md": file }, script: [call("read_file", { path: "file" })] });
  const { stderr } = await box.run(["ask", "go"], { input: file });
  const note = "has \ufffd in place of bytes that are not UTF-8";
  expect(stderr).toContain(`AGENTS.md ${note}`);
  expect(stderr).toContain(`The piped input ${note}`);
  expect(box.requests[1].last.text).toContain(note);
});

test.each([little, big])("a config and a memory file in UTF-16 stay so when they are changed", async (wide) => {
  expect(editYamlFile(wide("a: é\r\n"), [{ path: ["b"], value: 1 }])).toEqual(wide("a: é\r\nb: 1\r\n"));
  const box = await sandbox({ files: { "m.md": wide("- é\n") } });
  await rewriteMemory(box.path("m.md"), (text) => `${text}- b\n`);
  expect(readFileSync(box.path("m.md"))).toEqual(wide("- é\n- b\n"));
});

test.each([
  ["Shot 1\u202fPM.txt", "Shot 1 PM.txt"],
  ["Bob\u2019s\u00a0files/cafe\u0301", "Bob's files/caf\u00e9"],
])("%s is found by a name that looks the same", async (name, typed) => {
  expect(await read({ [name]: "found" }, { path: typed }, "-f", typed)).toBe("found");
});

test("the rules judge the file that is opened, and near names leave out hidden ones", async () => {
  const box = await sandbox({
    files: { "a\u202fb.txt": "private", "a-b.txt": "" },
    config: { permissions: { deny: ["read_file(a\u202fb.txt)"] } },
    script: [call("read_file", { path: "a b.txt" }), call("read_file", { path: "a_b.txt" })],
  });
  await box.ask("go");
  expect(box.requests[1].last.text).toMatch(/denie|deny|forbid/i);
  expect(box.requests[2].last.text).toMatch(/Near names in that folder: "a-b.txt"\.$/);
});

test("a page of Latin-1 is not cut in the middle, although it grows when it is decoded", async () => {
  const page = await read({ file: Buffer.from("été\n".repeat(20_000), "latin1") }, { path: "file" });
  expect(page).toMatch(/^(\ufffdt\ufffd\n)+\[This page .*\]\n\[The file has 20,000 lines\. Go on with offset=\d+\.\]$/);
});

test("write_file replaces a look-alike only once it was read under that name", async () => {
  const write = call("write_file", { path: "a b.txt", content: "new" });
  const script = [call("read_file", { path: "a\u202fb.txt" }), write, call("read_file", { path: "a b.txt" }), write];
  const box = await sandbox({ files: { "a\u202fb.txt": "old" }, script });
  await box.ask("-y", "go");
  expect(box.requests[2].last.text).toContain("only looks like a b.txt");
  expect(box.requests[3].last.text).toBe("old");
  expect(box.read("a\u202fb.txt")).toBe("new");
});

test("undecodable bytes are reported once in the config, a template, a schema and memory", async () => {
  const texts = {
    "../agent/config.yaml": "system_prompt: café\nagents:\n  templates:\n    t: t.yaml\n",
    "../agent/t.yaml": "description: café\nprompt: p\n",
    "../agent/memory/agent.md": "- café\n",
    "schema.json": '{"type":"object","description":"café"}',
  };
  const files = Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, Buffer.from(text, "latin1")]));
  const box = await sandbox({ files, script: ["{}"] });
  const { stderr } = await box.ask("--schema", "schema.json", "go");
  expect(stderr.match(/[\w.]+(?= has \ufffd)/g)?.sort()).toEqual(["agent.md", "config.yaml", "schema.json", "t.yaml"]);
});

test("the person is shown why a call failed, and not the last line that it quotes", async () => {
  const miss = call("edit_file", { path: "a.txt", old: "one  two\nthree", new: "x" });
  const script = [miss, call("shell", { command: "echo noise; exit 3" })];
  const box = await sandbox({ files: { "a.txt": "one two\nthree\n" }, script });
  const { stderr } = await box.ask("-y", "go");
  expect(stderr).toContain("error: old was not found");
  expect(stderr).toContain("error: [Exit code 3]");
});
