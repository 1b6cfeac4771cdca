// What the bundle owes to others: their licences, and a list that audit tools can read.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (...path) => readFileSync(join(...path), "utf8");
const installed = (name) => join(root, "node_modules", name);

const mit = (holder) => read(root, "LICENSE").replace(/^Copyright .*/m, `Copyright (c) ${holder}`);
const apache = (holder) => {
  const [terms] = /^.*END OF TERMS AND CONDITIONS/s.exec(read(installed("@agentclientprotocol/sdk"), "LICENSE"));
  return `Copyright ${holder}\n${terms}\n`;
};

/** For packages that are published without their licence file. */
const MISSING_TEXTS = {
  "@cfworker/json-schema": mit("Jeremy Danyow"),
  "yoga-layout": mit("Meta Platforms, Inc. and affiliates."),
};

/** Code that a package holds in compiled form, where no path names it. */
const COMPILED_IN = {
  undici: () => ({ name: "llhttp", license: "MIT", text: mit("Fedor Indutny, 2018") }),
  unpdf: (folder) => ({
    name: "pdfjs-dist",
    version: /apiVersion:"([\d.]+)"/.exec(read(folder, "dist/pdfjs.mjs"))[1],
    license: "Apache-2.0",
    text: apache("Mozilla Foundation"),
  }),
};

function packageIn(folder) {
  const { name, version, license } = JSON.parse(read(folder, "package.json"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  const text = file ? read(folder, file) : MISSING_TEXTS[name];
  if (!text) throw new Error(`${name} has no licence file. Add its text to scripts/notices.mjs.`);
  return { name, version, license, text };
}

/** A library that is itself a bundle marks each part with the path that it came from. */
const bundledIn = (file) =>
  [...read(file).matchAll(/^\/\/#region .*\.pnpm\/([^@][^@/]*|@[^@/]+)@([\d.]+)/gm)].map(([, name, version]) => ({
    ...packageIn(installed(name.replace("+", "/"))),
    version,
  }));

/** The files that describe the packages behind these bundled modules, by their names. */
export function notices(moduleIds) {
  const files = moduleIds
    .filter((id) => id.startsWith("/") && id.includes("/node_modules/"))
    .map((id) => id.replace(/\?raw$/, ""));
  const folders = [...new Set(files.map((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)[0]))];
  const direct = folders.flatMap((folder) => {
    const found = packageIn(folder);
    return [found, COMPILED_IN[found.name]?.(folder) ?? []].flat();
  });
  const titled = new Map(
    [...direct, ...files.flatMap(bundledIn)].map((each) => [`${each.name} ${each.version ?? ""}`.trim(), each]),
  );
  const packages = [...titled.keys()].sort().map((title) => ({ title, ...titled.get(title) }));
  const [, tableSource] = read(root, "src/config/model-table.tsv").split("\n", 2);
  const components = packages.map(({ name, version, license }) => ({
    type: "library",
    name,
    ...(version && { version, purl: `pkg:npm/${name.replace("@", "%40")}@${version}` }),
    licenses: [{ expression: license }],
  }));
  return {
    "THIRD-PARTY-LICENCES.md": [
      ...packages.map(({ title, license, text }) => `# ${title} (${license})\n\n${text}`),
      `# The table of models\n\n${tableSource.slice(2)}\n`,
    ].join("\n\n"),
    "bom.cdx.json": JSON.stringify({ bomFormat: "CycloneDX", specVersion: "1.5", version: 1, components }, null, 1),
  };
}
