// Bundles src/ and every library into dist/, as chunks that bin/load.cjs loads on demand.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliCompressSync, constants } from "node:zlib";
import { rolldown } from "rolldown";
import { INJECTED, leanLibraries } from "./lean-libraries.mjs";
import { notices } from "./notices.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");

/** Each chunk costs a little to load, so what is always loaded together is one chunk, with all that it imports. */
const GROUPS = [
  {
    name: "program",
    test: /src\/cli\/program\.ts$|src\/core\/(errors|secrets|text|usage)\.ts$|src\/cli\/exit\.ts$/,
    priority: 3,
  },
  {
    name: "runtime",
    test: /src\/commands\/(create-runtime|turn-options)\.ts$|src\/print\/(printer|tty-approval)\.ts$|src\/turn\/setup\.ts$|src\/store\/log-turns\.ts$/,
    priority: 2,
  },
  { name: "turn", test: /src\/turn\/turn\.ts$/, priority: 1 },
];

/** Pure ASCII can be read without decoding, and V8 keeps it in half the memory. */
const asAscii = (code) =>
  code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** What bin/readable-stacks.cjs needs for a chunk: its source map, and the columns that `asAscii` widens. */
function packedMap({ code, map: { version, sources, names, mappings } }) {
  const escapes = code.split("\n").map((line) => [...line.matchAll(/[^\0-\x7f]/g)].map(({ index }) => index));
  const short = sources.map((source) => source.replace(/^(\.\.\/)+/, ""));
  return brotliCompressSync(JSON.stringify({ map: { version, sources: short, names, mappings }, escapes }), {
    params: { [constants.BROTLI_PARAM_QUALITY]: 9 },
  });
}

const rawText = {
  name: "raw-text",
  resolveId: (id, importer) => (id.endsWith("?raw") ? join(importer, "..", id) : undefined),
  load: (id) => (id.endsWith("?raw") ? { code: readFileSync(id.slice(0, -4), "utf8"), moduleType: "text" } : undefined),
};

const bundle = await rolldown({
  cwd: root,
  input: {
    cli: "src/cli/main.ts",
    library: "src/library/create-agent.ts",
    "search-thread": "src/tools/search-thread.ts",
  },
  platform: "node",
  external: ["#import-module"],
  transform: { target: "node20.19", inject: INJECTED, define: { "process.env.NODE_ENV": '"production"' } },
  plugins: [leanLibraries, rawText],
});
const { output } = await bundle.generate({
  format: "cjs",
  entryFileNames: "[name].cjs",
  chunkFileNames: "[name].cjs",
  minify: !process.env.READABLE_BUILD,
  comments: false,
  sourcemap: "hidden",
  dynamicImportInCjs: false,
  codeSplitting: { groups: GROUPS },
});

const chunks = output.filter(({ type }) => type === "chunk");

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const hash = createHash("sha256");
for (const { fileName, code, map, moduleIds } of chunks) {
  writeFileSync(
    join(dist, fileName),
    `(function (exports, require, module, __filename, compileWasm) {\n${asAscii(code)}\n})`,
  );
  // Maps are only for chunks with code of our own, which keeps the package small.
  if (map && moduleIds.some((id) => id.startsWith(join(root, "src"))))
    writeFileSync(join(dist, `${fileName}.map.br`), packedMap({ code, map }));
  hash.update(code);
}
writeFileSync(join(dist, "build-id"), hash.digest("hex").slice(0, 12));
for (const [name, text] of Object.entries(notices(chunks.flatMap(({ moduleIds }) => moduleIds))))
  writeFileSync(join(dist, name), text);

execFileSync(
  process.execPath,
  [join(root, "node_modules/typescript/bin/tsc"), "--project", join(root, "scripts/tsconfig.types.json")],
  { stdio: "inherit" },
);
