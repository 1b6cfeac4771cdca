import { Readable } from "node:stream";
import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { createRuntime } from "../../src/commands/create-runtime.ts";
import { exportToFile } from "../../src/features/export/command.ts";
import { quoted } from "../../src/features/export/markdown.ts";
import { blocksOf } from "../../src/features/export/transcript.ts";
import { call } from "../support/fake-server.js";
import { fuzz } from "../support/fuzz.js";
import { plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

test("the export has the current conversation with its diffs, and no undone turn or secret", async () => {
  const secret = "tok-Later-0123456789";
  const edit = call("edit_file", { path: "f", old: "a\nb", new: `a\n${secret}` });
  const box = await sandbox({ files: { f: "a\nb\n" }, script: ["closed", edit, `It is **${secret}**.`, "undone"] });
  for (const line of ["ask old", "new", `ask -y use ${secret}`, "ask mistake", "undo"]) await box.run(line.split(" "));
  box.configure({ providers: { other: { base_url: box.server.url, api_key: secret } } });
  const { stdout } = await box.run(["export"]);
  expect(stdout).toContain("> use [redacted]\n\n## Agent\n\n<details>\n<summary>edit_file f</summary>");
  expect(stdout).toContain("```diff\n a\n-b\n+[redacted]\n```");
  expect(stdout).toContain("> It is **[redacted]**.");
  expect(stdout).not.toMatch(/closed|old|mistake|undone|Later/);
});

test("an export to a file is the same text, and replaces no file", async () => {
  const box = await sandbox({ log: plainTurns(300, 1000) });
  const runtime = createRuntime({ env: box.env, folder: box.work });
  const caller = { runtime, options: {}, front: { signal: new AbortController().signal } };
  const { path } = (await exportToFile(caller)).data;
  await expect(exportToFile(caller, path)).rejects.toThrow("exists already");
  expect(box.read(path)).toBe((await box.run(["export"])).stdout);
  expect(box.read(path).match(/^## Agent$/gm)).toHaveLength(300);
});

test("an ordinary answer renders as it would alone, with its headings lower down", async () => {
  const answer = [
    "# Plan\n\nUse `Array<T>` if a < b, see [this](https://example.com) or <https://example.com>.",
    "- one\n  ```html\n  <!-- note -->\n  </details>\n  ```\n- **two**",
    "```yaml\n# comment\na: 1\n---\n[x]: ![y]\n```",
    "| a | b |\n|---|---|\n| `<i>` | 2 |\n\n---\n\nDone!",
  ].join("\n\n");
  expect(marked(await quoted(answer))).toBe(`<blockquote>\n${marked(`##${answer}`)}</blockquote>\n`);
});

test("plain headings and fences are told apart as a parser would", async () => {
  const line = fc.constantFrom(
    "# a",
    "## b",
    "```",
    "```sh",
    "````",
    " ```",
    "~~~",
    "",
    "- c",
    "  d",
    "> e",
    "`f",
    "a|b",
    "-|-",
  );
  const shape = (html) => html.replace(/(?<=<\/?h)\d/g, "");
  const check = async (lines) => {
    const text = ["Start", ...lines, "end"].join("\n");
    const html = marked(await quoted(text));
    expect(html).not.toMatch(/<h[12]/);
    // What cannot be made safe is shown as code.
    if (html.startsWith("<blockquote>")) expect(shape(html)).toBe(shape(marked(text.replace(/^/gm, "> "))));
  };
  await fc.assert(fc.asyncProperty(fc.array(line, { maxLength: 10, size: "max" }), check), fuzz(3000));
}, 120_000);

const PIECES = [
  ..."\n\n\n\r\t `\\<>[]()*_|#-=!&\u2028\x01",
  ...["\n\n", "    ", "```", "````", "~~~", "\n```\n", "> ", "- ", "1. ", "word", "\n---\n", "\n===", "|-|\n"],
  ...["</details>", "<details>", "</summary>", "</blockquote>", "<!--", "-->", "<script>", "<pre>", "<h2>", "<?"],
  ...["## Agent", "\n# You\n", "[a]: b", "[a]", "![a](b)", "<https://a.b>", "https://a.b/", "- [ ] "],
];

test("no text of the person, the model or a tool changes the document's structure", async () => {
  const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 25, size: "max" }).map((pieces) => pieces.join(""));
  const outline = async (said, answer, name, value, output) => {
    const entries = [
      { kind: "user", text: said },
      { kind: "assistant", text: answer },
      { kind: "tool_call", id: "1", name, arguments: value },
      {
        kind: "tool_call",
        id: "2",
        name: "edit_file",
        arguments: JSON.stringify({ path: name, old: said, new: value }),
      },
      { kind: "tool_result", id: "1", output },
      { kind: "user", text: answer },
    ];
    const markdown = (await Readable.from(blocksOf(entries, [])).toArray()).join("\n\n");
    const html = marked(markdown);
    return {
      headings: marked.lexer(markdown).flatMap((token) => (token.type === "heading" ? token.text : [])),
      tags: html.match(/<\/?(details|summary|h1|h2|script|img)\b|<[!?]/g),
      unclosedQuotes: html.split("<blockquote>").length - html.split("</blockquote>").length,
    };
  };
  const expected = await outline("a", "b", "c", "d", "e");
  expect(expected.headings).toEqual(["You", "Agent", "You"]);
  const check = async (...texts) => void expect(await outline(...texts)).toEqual(expected);
  await fc.assert(fc.asyncProperty(text, text, text, text, text, check), fuzz(1500));
}, 120_000);
