// A bundler plugin with every change that the build makes to a library. Each is a debt, so each says what it buys.
// One that is only for speed must save a millisecond. The build fails if any of them did not apply.
import { fileURLToPath } from "node:url";

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));
const shim = (name) => fromHere(`shims/${name}`);

/** Where a file that matches `from` imports `what`, it gets `gets`. */
const REPLACEMENTS = [
  // These load or do what we never use.
  { from: /./, what: /^undici$/, gets: shim("undici.cjs") },
  { from: /undici\/lib/, what: /^node:http$/, gets: shim("http-constants.cjs") },
  { from: /undici\/lib/, what: /client-h2\.js$/, gets: shim("no-http2.cjs") },
  { from: /^(?!.*shims)/, what: /^string-width$/, gets: shim("string-width.mjs") },
  // These patch `process` and `fs`, which belong to the program that imports our library.
  { from: /./, what: /^signal-exit$/, gets: shim("no-exit-hook.cjs") },
  { from: /./, what: /^graceful-fs$/, gets: { id: "node:fs", external: true } },
  // The shims say why.
  { from: /ink\/build/, what: /^is-in-ci$/, gets: shim("not-in-ci.mjs") },
  { from: /ink\/build/, what: /^yoga-layout$/, gets: shim("yoga.mjs") },
];

/** In the file that matches `file`, the text `old` becomes `text`. */
const PATCHES = [
  // bin/load.cjs says why.
  { file: /undici\/lib\/dispatcher\/client-h1\.js$/, old: "= lazyllhttp()", text: "= compileWasm(lazyllhttp)" },
  // CommonJS has no top-level await and no import.meta, which Ink uses for its developer tools.
  { file: /ink\/build\/reconciler\.js$/, old: "await import('./devtools.js')", text: "" },
  { file: /ink\/build\/reconciler\.js$/, old: "await loadPackageJson()", text: "{}" },
  { file: /ink\/build\/reconciler\.js$/, old: "import.meta.url", text: '""' },
  // For shims/yoga.mjs, which needs the WebAssembly that this file keeps to itself.
  {
    file: /yoga-wasm-base64-esm\.js$/,
    old: /^(.*)import\.meta\.url(.*)("data:application\/octet-stream;base64,[^"]+")/s,
    text: 'export const wasmUrl = $3; $1""$2wasmUrl',
  },
  // Ink would keep every string that it ever measured.
  { file: /ink\/build\/measure-text\.js$/, old: "cache.set(", text: "if (cache.size > 500) cache.clear(); cache.set(" },
  // Ink would draw a component's error and carry on. We report it as any other, with keys masked.
  {
    file: /ink\/build\/components\/ErrorBoundary\.js$/,
    old: /import ErrorOverview from .*/,
    text: "const ErrorOverview = ({ error }) => { throw error; };",
  },
];

/** Globals that libraries get a quicker stand-in for. */
export const INJECTED = { "Intl.Segmenter": [fromHere("../src/chat/terminal/segmenter.ts"), "LazySegmenter"] };

const unapplied = new Set([...REPLACEMENTS, ...PATCHES]);

export const leanLibraries = {
  name: "lean-libraries",
  resolveId(id, importer = "") {
    const replacement = REPLACEMENTS.find(({ from, what }) => from.test(importer) && what.test(id));
    unapplied.delete(replacement);
    return replacement?.gets;
  },
  transform(source, id) {
    if (!id.includes("node_modules")) return;
    let code = source;
    for (const patch of PATCHES.filter(({ file }) => file.test(id))) {
      const patched = code.replace(patch.old, patch.text);
      if (patched !== code) unapplied.delete(patch);
      code = patched;
    }
    // Libraries get no source map, which would add a quarter to the package.
    return { code, map: { mappings: "" } };
  },
  buildEnd(error) {
    const missed = [...unapplied].map(({ from, what, file, old }) => `${what ?? old} in ${from ?? file}`);
    if (!error && missed.length) this.error(`A library has changed, and these were not found:\n${missed.join("\n")}`);
  },
};
