import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const read = (page) => readFileSync(join(ROOT, page), "utf8");

test("the command reference is what --help says", () => {
  expect(read("docs/cli.md")).toBe(
    execFileSync(process.execPath, [join(ROOT, "scripts/cli-reference.mjs")], { encoding: "utf8", env: {} }),
  );
});

/** The anchors that GitHub makes of a page's headings. */
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file, and to a heading of it if it names one", () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(page, "..", path) : page,
      anchor,
    })),
  );
  const leadsSomewhere = ({ target, anchor }) =>
    existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test("every source file that the pages for developers name exists", () => {
  const sources = ["src", "scripts", "bin", "test"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((path) => `/${folder}/${path}`),
  );
  const named = (read("docs/architecture.md") + read("CONTRIBUTING.md")).match(/(?<=`)[\w/-]+\.(ts|mjs|cjs)(?=`)/g);
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((name) => !sources.some((path) => path.endsWith(`/${name}`)))).toEqual([]);
});

const yamlExamples = pages.flatMap((page) => [...read(page).matchAll(/```yaml\n(.*?)```/gs)].map((match) => match[1]));

test("every YAML example is a valid config", async () => {
  const box = await sandbox();
  for (const example of yamlExamples) {
    box.configure(example);
    expect((await box.run(["config", "show"])).stderr, example).toBe("");
  }
});

test("every rule in a YAML example is one that a turn accepts", async () => {
  const box = await sandbox();
  const sections = yamlExamples
    .map((example) => parse(example) ?? {})
    .flatMap(({ permissions, projects = {} }) => [{ permissions }, ...Object.values(projects)])
    .flatMap(({ permissions }) => permissions ?? []);
  const faultIn = async (permissions) => {
    // The rest of an example is left out, because a turn would start its servers and load its extensions.
    box.configure({ permissions });
    const { code, stderr } = await box.ask("--dry-run", "hello");
    return code ? stderr : "";
  };
  expect(await faultIn({ allow: ["fetch_url(https://example.com/a)"] })).toContain("fetch_url");
  expect(sections.length).toBeGreaterThan(5);
  for (const permissions of sections) expect(await faultIn(permissions), JSON.stringify(permissions)).toBe("");
});

test("every kind of log entry is documented", () => {
  const kinds = [...read("src/core/entry-shapes.ts").matchAll(/^ {2}(\w+): (?:shaped|isObject)/gm)].map(
    (match) => match[1],
  );
  expect(kinds.length).toBeGreaterThan(10);
  expect(kinds.filter((kind) => !read("docs/stored-files.md").includes(`| \`${kind}\` |`))).toEqual([]);
});
