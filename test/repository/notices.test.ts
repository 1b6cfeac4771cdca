import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const built = (name) => readFileSync(new URL(`../../dist/${name}`, import.meta.url), "utf8");

test("each bundled package is listed with its licence's text, also one inside another", () => {
  const { components } = JSON.parse(built("bom.cdx.json"));
  const names = components.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["ink", "yoga-layout", "ajv", "fast-uri", "llhttp", "pdfjs-dist"]));
  const sections = built("THIRD-PARTY-LICENCES.md").split(/^# (?=\S+ .*\(.+\)$)/m);
  for (const name of names)
    expect(sections.find((text) => text.startsWith(`${name} `)).length, name).toBeGreaterThan(500);
});
