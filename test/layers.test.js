import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/sandbox.js";

const ROWS = [
  ["core"],
  ["store"],
  ["config"],
  ["providers", "context", "tools", "policy"],
  ["agent"],
  ["spawner", "schedule"],
  ["app"],
  ["print"],
  ["chat", "library"],
  ["cli"],
];
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));
const sources = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const importsOf = (file) =>
  [...readFileSync(join(ROOT, "src", file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map((match) => match[1]);

test("a folder imports only from the rows above its own", () => {
  const wrong = sources.flatMap((file) => {
    const own = file.split("/")[0];
    const folders = importsOf(file)
      .filter((path) => path.startsWith("."))
      .map((path) => join(file, "..", path).split("/")[0]);
    return folders
      .filter((folder) => folder !== own && folder !== ".." && !(rowOf(folder) < rowOf(own)))
      .map((folder) => `${file} -> ${folder}`);
  });
  expect(wrong).toEqual([]);
});

test("only the chat imports Ink or React, and core does no I/O", () => {
  expect(
    sources.filter((file) => !file.startsWith("chat/") && importsOf(file).some((path) => /^(ink|react)\b/.test(path))),
  ).toEqual([]);
  expect(
    sources.filter((file) => file.startsWith("core/") && importsOf(file).some((path) => path.startsWith("node:"))),
  ).toEqual([]);
});
