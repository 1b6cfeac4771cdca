import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { parse } from "yaml";
import quickWidth from "../../scripts/shims/string-width.mjs";
import { markdownStream, renderMarkdown } from "../../src/chat/markdown/stream.ts";
import { keyDecoder } from "../../src/chat/terminal/keys.ts";
import { SIMPLE } from "../../src/chat/terminal/segmenter.ts";
import { newTheme } from "../../src/chat/terminal/theme.ts";
import { editYaml } from "../../src/config/edit.ts";
import { fuzz } from "../support/fuzz.js";

function decodeKeys(chunks) {
  const decoder = keyDecoder();
  const keys = [...chunks.flatMap((chunk) => decoder.feed(chunk)), ...decoder.flush()];
  return keys.flatMap((key) => (key.type === "text" ? [...key.text] : key));
}

test("any split of any input gives the same keys, and no control code is ever text", () => {
  const piece = fc.constantFrom(
    "\x1b",
    "[",
    "O",
    "]",
    "1",
    ";",
    "5",
    "~",
    "u",
    "A",
    "\r",
    "\x07",
    "\\",
    "é",
    "\x1b[200~",
    "\x1b[201~",
    "\x1b[27;2;13~",
    "\x7f",
    "\0",
  );
  const property = fc.property(fc.array(piece, { maxLength: 25, size: "max" }), (pieces) => {
    const whole = decodeKeys([pieces.join("")]);
    expect(decodeKeys([...pieces.join("")])).toEqual(whole);
    expect(whole.filter((key) => typeof key === "string").join("")).not.toMatch(/[\0-\x1f\x7f]/);
  });
  fc.assert(property, fuzz(5000));
});

test.each([
  ["\x1b[99;5u", "ctrl+c"],
  ["\x1b[27u", "escape"],
  ["\x1b[1;5D", "ctrl+left"],
  ["\x1bOA", "up"],
  ["\x1b[27;5;100~", "ctrl+d"],
  ["\x1b[3~", "delete"],
  ["\x1b[1089::99;5u", "ctrl+c"],
  ["\x1b[1089;5u", "ctrl+c"],
  ["\x1b[968::99;5u", "ctrl+c"],
  ["\x1b[1080::98;3u", "alt+b"],
  ["\x1b[106::99;5u", "ctrl+j"],
  ["\x1b[99;197u", "ctrl+c"],
  ["\x1b[27;129u", "escape"],
  ["\x1b[1;65A", "up"],
  ["\x1b[9;130u", "shift+tab"],
  ["\x1b[Z", "shift+tab"],
  ["\x1b[1;2Z", "shift+tab"],
  ["\x1b[57414;129u", "enter"],
  ["\x1b[57417;5u", "ctrl+left"],
  ["\x1b[57420u", "down"],
  ["\x1b[57426u", "delete"],
  ["\x1b[91;5u", "escape"],
  ["\x1b[99;9u", "super+c"],
])("%j is %s", (input, name) => {
  expect(decodeKeys([input])).toEqual([{ type: "key", name }]);
});

test("the keypad and shifted keys type their characters, and keys without one type nothing", () => {
  const keys = [
    "57399;129",
    "57408;129",
    "57409;129",
    "57413",
    "57416",
    "97:65;2",
    "49:33;2",
    "128512",
    "57428",
    "57376",
  ];
  expect(decodeKeys(keys.map((key) => `\x1b[${key}u`)).join("")).toBe("09.+,A!😀");
});

test("Markdown renders the same however it is split, and lets no escape code through", () => {
  const theme = newTheme("dark", { NO_COLOR: "1" });
  const piece = fc.constantFrom(
    "\n",
    "\n",
    "# ",
    "- ",
    "1. ",
    "> ",
    "```",
    "|a|b|",
    "|-|-|",
    "**",
    "word ",
    "`",
    "\x1b[2J",
    "&#27;",
    "[x](y)",
    "  ",
    "<b>",
  );
  const property = fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) => {
    const text = `x${pieces.join("")}`.trim();
    const stream = markdownStream(theme);
    const rows = [...[...text].flatMap((character) => stream.push(character, 40)), ...stream.end(40)];
    expect(rows).toEqual(renderMarkdown(text, 40, theme));
    expect(rows.join("")).not.toContain("\x1b");
  });
  fc.assert(property, fuzz(2000));
});

test.each([
  "",
  "# only a comment",
  "model: x",
  "permissions:\n",
  "permissions:   # later\nmodel: x\n",
  "Permissions: {}\n",
  "permissions: { deny: [b] }\n",
  "permissions:\n  allow:\n  deny: [b]\n",
  "permissions:\n  allow: []  # none\n",
  "permissions:\n  allow: [a, ]\n",
  "permissions:\n  allow: a\n",
  "permissions:\n  allow:\n  - a # first\n  deny:\n  - b",
  "permissions:\n  deny:\n    - b\n\n# next\nmodel: x\n",
  '{"model": "x"}',
])("a rule is added to %j by insertion alone", (source) => {
  const rule = 'shell(echo "a: b" #c)';
  const edited = editYaml(source, { path: ["permissions", "allow"], value: rule, append: true });
  const read = (text) =>
    Object.fromEntries(Object.entries(parse(text) ?? {}).map(([key, value]) => [key.toLowerCase(), value]));
  const before = read(source);
  expect(read(edited)).toEqual({
    ...before,
    permissions: { ...before.permissions, allow: [before.permissions?.allow ?? [], rule].flat() },
  });
  expect([...edited].reduce((rest, character) => (rest[0] === character ? rest.slice(1) : rest), source)).toBe("");
});

test.each([
  ["\\( x_1 * y_2 * z \\) and C:\\Users\\.config\\_x and __init__.py and a*b*c"],
  ["text\n\n    # comment __x__\n    - a *b* c"],
  ["$$\na_1 * b_2 * c \\\\\n$$"],
  [`see\nhttps://x.test/${"long/".repeat(30)}`],
  ["> ```js\n> # kept\n> ```", "```js\n# kept\n```"],
  ["**bold over\ntwo lines** and **注意：**这 &lt;b&gt;", "bold over two lines and 注意：这 <b>"],
  ["a | b\n--|--\n`x|y` | 1<br>2", "a      b\n─────  ─\n`x|y`  1\n       2"],
  ["|a|\n|-|\n|1|extra|"],
])("Markdown keeps its meaning: %j", (text, shown = text) => {
  expect(renderMarkdown(text, 80, newTheme("dark", { NO_COLOR: "1" })).join("\n")).toBe(shown);
});

test("the bundle's quick measure of text agrees with the libraries that it stands in for", () => {
  const simple = Array.from({ length: 0xffff }, (_, code) => String.fromCharCode(code)).filter((character) =>
    SIMPLE.test(character),
  );
  expect(simple.filter((character) => quickWidth(character) !== stringWidth(character))).toEqual([]);
  for (let start = 0; start < simple.length; start += 200) {
    const run = simple.slice(start, start + 200);
    expect([...new Intl.Segmenter().segment(run.join(""))]).toHaveLength(run.length);
  }
});

test.each([">", "- ", "**a ", "["])("a line of %j repeated is shown, and crashes nothing", (piece) => {
  expect(renderMarkdown(`${piece.repeat(1980 / piece.length)}end`, 80, newTheme("dark", {})).join("")).toContain("end");
});
