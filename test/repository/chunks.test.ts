import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("the command's entry loads only the chunk that parses arguments, so that --help stays quick", () => {
  const entry = readFileSync(new URL("../../dist/cli.cjs", import.meta.url), "utf8");
  expect(entry.match(/(?<=require\(["`]\.\/)[^"`]+/g)).toEqual(["program.cjs"]);
});
