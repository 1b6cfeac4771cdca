// A bundler plugin that keeps libraries from loading what we never use, and from changing anything global.
import { fileURLToPath } from "node:url";

const shim = (name) => fileURLToPath(new URL(`shims/${name}`, import.meta.url));

/** [the importer, what it imports, what it gets] */
const REPLACEMENTS = [
  [/./, /^undici$/, shim("undici.cjs")],
  [/undici\/lib/, /^node:http$/, shim("http-constants.cjs")],
  [/undici\/lib/, /client-h2\.js$|web\/fetch\/body\.js$/, shim("unused.cjs")],
  [/commander/, /^node:child_process$/, shim("unused.cjs")],
  [/./, /^is-in-ci$/, shim("not-in-ci.mjs")],
  [/^(?!.*shims)/, /^string-width$/, shim("string-width.mjs")],
  [/ink\/build/, /^terminal-size$/, shim("unused.cjs")],
  [/./, /^signal-exit$/, shim("no-exit-hook.cjs")],
  [/./, /^graceful-fs$/, { id: "node:fs", external: true }],
];

/** [the file, its text, the new text]. The build fails if a library's update removes the text. */
const PATCHES = [
  [/undici\/lib\/dispatcher\/client-h1\.js$/, /= lazyllhttp\(\)/, "= loader.compileWasm(lazyllhttp)"],
  // CommonJS has no top-level await, which Ink uses for its developer tools and Yoga for its WebAssembly.
  [
    /ink\/build\/reconciler\.js$/,
    /await (import\('\.\/devtools\.js'\)|loadPackageJson\(\))|await import\('node:fs'\)|import\.meta\.url/g,
    "({})",
  ],
  [
    /yoga-layout\/dist\/src\/index\.js$/,
    /const Yoga = wrapAssembly\(await loadYoga\(\)\)/,
    "const yoga = {}; loadYoga(yoga); const Yoga = wrapAssembly(yoga)",
  ],
  [/yoga-wasm-base64-esm\.js$/, /import\.meta\.url/, '""'],
  [
    /yoga-wasm-base64-esm\.js$/,
    /if\(h\.instantiateWasm\)/,
    'return a(new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(H.split(",")[1], "base64")), d)); if(0)',
  ],
  // A chunk is a plain script, in which import() does not work.
  [/src\/features\/extensions\/feature\.ts$/, /await import\(url\)/, "await loader.importModule(url)"],
  // Ink keeps every string that it ever measured.
  [/ink\/build\/measure-text\.js$/, /cache\.set\(/, "if (cache.size > 500) cache.clear(); cache.set("],
  [
    /ink\/build\/components\/ErrorBoundary\.js$/,
    /import ErrorOverview from .*/,
    "const ErrorOverview = ({ error }) => { throw error; };",
  ],
];

/** Globals that the bundle gets a quicker stand-in for. */
export const INJECTED = { "Intl.Segmenter": [shim("segmenter.mjs"), "LazySegmenter"] };

export const leanLibraries = {
  name: "lean-libraries",
  resolveId: (id, importer = "") => REPLACEMENTS.find(([from, what]) => from.test(importer) && what.test(id))?.[2],
  transform(code, id) {
    const patches = PATCHES.filter(([file]) => file.test(id));
    const patch = (text, [, old, replacement]) =>
      text.search(old) >= 0 ? text.replace(old, replacement) : this.error(`${id} no longer holds: ${old}`);
    // Libraries get no source map, which would add a quarter to the package. No patch moves a line of our own code.
    const map = id.includes("node_modules") ? { mappings: "" } : null;
    return { code: patches.reduce(patch, code), map };
  },
};
