import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { changesRows, diffRows } from "../../src/chat/diff/view.ts";
import { newTheme } from "../../src/chat/terminal/theme.ts";
import { gitPatch } from "../../src/features/checkpoints/patch.ts";
import { fuzz } from "../support/fuzz.js";

const plain = newTheme("dark", { NO_COLOR: "1" });
const colour = newTheme("dark", {});
const patchOf = (before, after) => gitPatch("f", { text: before }, { text: after });
const limit = { rows: 10, remedy: "Ctrl+O shows all" };

test("lines are numbered on their own side, and changed words are marked without colour", () => {
  const diff = "@@ -9,2 +9,3 @@\n-let a = 1;\n+// new\n+let a = 22;\n --- end\n@@ -40,1 +41,1 @@\n--- x\n+++ y";
  expect(diffRows(diff, 80, plain)).toEqual([
    "   9 - let a = 1;",
    "               ^",
    "   9 + // new",
    "  10 + let a = 22;",
    "               ^^",
    "  11   --- end",
    "   ⋮",
    "  40 - -- x",
    "  41 + ++ y",
  ]);
});

test("an edit at the end of a 100-character line shows in 80 columns", () => {
  const start = "word ".repeat(19);
  const rows = diffRows(patchOf(`${start}false\n`, `${start}true\n`), 80, colour);
  expect(rows).toHaveLength(4);
  expect(rows[1]).toContain(colour.marked("false"));
  expect(rows[3]).toContain(colour.marked("true"));
  expect(rows[3]).toContain("↪");
});

test("a change from a tab to spaces shows, and carets stand under wide characters", () => {
  expect(diffRows(patchOf("\tgo()\n", "    go()\n"), 80, plain)).toEqual([
    "  1 - →   go()",
    "      ^^^^",
    "  1 +     go()",
    "      ^^^^",
  ]);
  expect(diffRows(patchOf("你好世界\n", "你好世人\n"), 80, plain).at(-1)).toBe(`${" ".repeat(12)}^^`);
});

test("no row is too wide or holds a control code, whatever the file holds", () => {
  const piece = fc.constantFrom(
    "a",
    " ",
    "\t",
    "\n",
    "界",
    "👩‍👩‍👧",
    "e\u0301",
    "\x1b[2J",
    "\r",
    "\u202e",
    "\x9b",
    "-- ",
    "@@",
  );
  const text = fc.array(piece, { maxLength: 40, size: "max" }).map((pieces) => pieces.join(""));
  const property = fc.property(text, text, fc.integer({ min: 12, max: 50 }), (common, extra, width) => {
    for (const row of diffRows(patchOf(common, common + extra), width, plain)) {
      expect(stringWidth(row)).toBeLessThanOrEqual(width);
      expect(row).not.toMatch(/[\p{Cc}\u202e]/u);
    }
  });
  fc.assert(property, fuzz(300));
});

test("a huge diff, or one huge line, says how much is left and how to see it", () => {
  const many = diffRows(`@@ -0,0 +1,5000 @@\n${"+x\n".repeat(5000)}`, 80, plain, limit);
  expect(many).toHaveLength(11);
  expect(many.at(-1)).toMatch(/… 4,?990 more lines \(Ctrl\+O shows all\)/);
  const long = diffRows(`@@ -0,0 +1 @@\n+${"界".repeat(1e6)}`, 80, plain, limit);
  expect(long).toHaveLength(11);
  expect(long.at(-1)).toContain("1 more line ");
});

test("every changed file is named with its counts, even after a huge one", () => {
  const files = [
    { name: "big", status: "added", patch: gitPatch("big", undefined, { text: "x\n".repeat(500) }) },
    { name: ".env", status: "changed", patch: "", note: "may hold secrets, and is left out" },
    { name: "small", status: "changed", patch: patchOf("a\n", "b\n") },
  ];
  const shown = changesRows(files, 80, plain, { ...limit, rows: 90 }).join("\n");
  expect(shown).toMatch(/^big added \+500\n {3}1 \+ x\n/);
  expect(shown).toContain("470 more lines");
  expect(shown).toContain(".env\n  This file may hold secrets, and is left out.\n\nsmall +1 -1\n  1 - a\n  1 + b");
});
