import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const read = (page) => readFileSync(join(ROOT, page), "utf8");

test("the command reference is what --help says", () => {
  expect(read("docs/cli.md")).toBe(
    execFileSync(process.execPath, [join(ROOT, "scripts/cli-reference.mjs")], { encoding: "utf8", env: {} }),
  );
});

test("every link leads to a file", () => {
  const targets = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map((match) => join(page, "..", match[1])),
  );
  expect([targets.length > 10, targets.filter((target) => !existsSync(join(ROOT, target)))]).toEqual([true, []]);
});

test("every YAML example is a valid config", async () => {
  const box = await sandbox();
  for (const [, example] of pages.flatMap((page) => [...read(page).matchAll(/```yaml\n(.*?)```/gs)])) {
    box.configure(example);
    expect([example, (await box.run(["config", "show"])).stderr]).toEqual([example, ""]);
  }
});

test("every kind of log entry is documented", () => {
  const kinds = [...read("src/core/entry-shapes.ts").matchAll(/^ {2}(\w+): (?:shaped|isObject)/gm)].map(
    (match) => match[1],
  );
  expect([
    kinds.length > 10,
    kinds.filter((kind) => !read("docs/stored-files.md").includes(`| \`${kind}\` |`)),
  ]).toEqual([true, []]);
});
