import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadLanguages } from "../../src/chat/markdown/code.ts";
import { markdownStream, renderMarkdown } from "../../src/chat/markdown/stream.ts";
import { newTheme } from "../../src/chat/terminal/theme.ts";
import { fuzz } from "../support/fuzz.js";

const plain = newTheme("dark", { NO_COLOR: "1" });
const shown = (text) => renderMarkdown(text, 60, plain).join("\n");

test.each([
  ["1. a\n1. b\n\n   more\n1. c", "1. a\n2. b\n\n   more\n3. c"],
  ["1. a\n   1. x\n   1. y\n      - z\n1. b", "1. a\n   1. x\n   2. y\n      • z\n2. b"],
  ["1. a\n   ```make\n   x:\n\n   \ty\n   ```\n1. b", "1. a\n```make\nx:\n\n\ty\n```\n2. b"],
  ["- [x] done\n- [ ] open\n\n- [ ] later", "• [x] done\n• [ ] open\n\n• [ ] later"],
  ["Title\n===\ntext\n\nPart\n---", "# Title\ntext\n\n## Part"],
  ["|a|\n|-|\n|1|\nSo it is.", "a\n─\n1\nSo it is."],
  ["*over\ntwo* lines", "over two lines"],
  ["> a\n>\n> - b\n>   > c\n> - d\n\ne", "│ a\n│\n│ • b\n│   │ c\n│ • d\n\ne"],
  ["See [the docs][1].\n\nMore.\n\n[1]: https://x.test", "See the docs (https://x.test).\n\nMore."],
  ["a[i][j] and [no][link]\n\n[unused]: https://x.test", "a[i][j] and [no][link]\n\n[unused]: https://x.test"],
  ["so\n$$\n- a\n\n= b\n$$\n*c*", "so\n$$\n- a\n\n= b\n$$\nc"],
  ["<details>\n**a** `b|c`\n</details>", "<details>\na `b|c`\n</details>"],
])("blocks are parsed: %j", (text, rows) => {
  expect(shown(text)).toBe(rows);
});

test("an address that comes too late for its link is shown where it is defined", () => {
  expect(shown(`[a][1]\n\n${"- b\n".repeat(40)}\n[1]: https://x.test`)).toContain("[1]: https://x.test");
});

test.each([
  ["code", "```js\n", "word\n"],
  ["code in a list", "- a\n  ```\n", "  word\n"],
  ["list", "", "1. word\n"],
  ["inner list", "> - a\n", ">   - word\n"],
  ["paragraph", "**", "word\n"],
  ["line", "", "word "],
  ["table", "|a|\n|-|\n", "|word|\n"],
])("a long %s keeps the live area small, and is printed once", (_, start, piece) => {
  const stream = markdownStream(plain);
  const rows = stream.push(start, 80);
  for (let count = 0; count < 1000; count++) {
    rows.push(...stream.push(piece, 80));
    if (count % 7 === 0) expect(stream.preview(80).length).toBeLessThan(30);
  }
  expect([...rows, ...stream.end(80)].join("\n").match(/word/g)).toHaveLength(1000);
});

test("in any nesting each word is printed once and in order, whatever was previewed", () => {
  const mark = fc.constantFrom("- ", "1. ", "> ", "  ", "   ", "    ");
  const content = fc.constantFrom(
    "W",
    "W",
    "W",
    "",
    "",
    "# W",
    "```",
    "===",
    "---",
    "|W|W|",
    "|-|-|",
    "**W",
    "$$",
    "[ ] W",
  );
  const line = fc.tuple(fc.array(mark, { maxLength: 3 }), content).map(([marks, text]) => marks.join("") + text);
  const property = fc.property(fc.array(line, { maxLength: 14, size: "max" }), (lines) => {
    let count = 0;
    const text = `W\n${lines.join("\n")}`.replace(/W/g, () => `w${count++}`).trimEnd();
    const stream = markdownStream(plain);
    const rows = text.split(/(?<=\n)/).flatMap((piece) => {
      stream.preview(60);
      return stream.push(piece, 60);
    });
    const whole = [...rows, ...stream.end(60)].join("\n");
    expect(whole).toBe(shown(text));
    expect(whole.match(/w\d+/g)).toEqual(text.match(/w\d+/g));
    expect(whole).not.toMatch(/[\0-\x08]/);
  });
  fc.assert(property, fuzz(2000));
});

test("a long code block keeps its order, its blank lines and its colours across batches of lines", async () => {
  await loadLanguages();
  const code = ["/*", ...Array.from({ length: 120 }, (_, n) => (n === 70 ? "" : `\tline ${n}`)), "*/", "~~~", "go();"];
  const text = ["```js", ...code, "```", "After."].join("\n");
  const theme = newTheme("dark", {});
  const rows = renderMarkdown(text, 80, theme);
  expect(rows.map(stripVTControlCharacters).join("\n")).toBe(text);
  expect(rows[60]).toBe(theme.dim("\tline 58"));
});
