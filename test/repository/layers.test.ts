import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/sandbox.js";

const ROWS = [
  ["core"],
  ["store"],
  ["config", "process"],
  ["providers", "tools", "policy"],
  ["context", "calls"],
  ["turn"],
  ["features"],
  ["commands"],
  ["print"],
  ["acp", "chat", "library"],
  ["cli"],
];
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));
const sources = readdirSync(join(ROOT, "src"), { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const importsOf = (file) =>
  [...readFileSync(join(ROOT, "src", file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map((match) => match[1]);

/** The source files that a file imports, whether for a value, a type or on demand. */
const sourcesUsedBy = (file) =>
  importsOf(file)
    .filter((path) => path.startsWith("."))
    .map((path) => join(file, "..", path))
    .filter((path) => sources.includes(path));
const edges = sources.flatMap((file) => sourcesUsedBy(file).map((used) => [file, used]));
const edgesWhere = (isWrong) =>
  edges.filter(([file, used]) => isWrong(file.split("/"), used.split("/"))).map((edge) => edge.join(" -> "));

test("every folder has a row", () => {
  expect(sources.filter((file) => rowOf(file.split("/")[0]) < 0)).toEqual([]);
});

test("a folder imports only from the rows above its own", () => {
  expect(edgesWhere(([own], [other]) => own !== other && rowOf(other) >= rowOf(own))).toEqual([]);
});

test("features do not import each other", () => {
  expect(edgesWhere((own, other) => own[0] === "features" && other[0] === "features" && own[1] !== other[1])).toEqual(
    [],
  );
});

test("no files import each other in a circle", () => {
  const circles = [];
  const done = new Set();
  function visit(file, path) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" -> "));
    else if (!done.has(file)) {
      for (const used of sourcesUsedBy(file)) visit(used, [...path, file]);
      done.add(file);
    }
  }
  for (const file of sources) visit(file, []);
  expect(circles).toEqual([]);
});

test("only the chat imports Ink or React, and core does no I/O", () => {
  expect(
    sources.filter((file) => !file.startsWith("chat/") && importsOf(file).some((path) => /^(ink|react)\b/.test(path))),
  ).toEqual([]);
  expect(
    sources.filter((file) => file.startsWith("core/") && importsOf(file).some((path) => path.startsWith("node:"))),
  ).toEqual([]);
});
