// A bundler plugin that keeps libraries from loading what we never use, and from changing anything global.
import { fileURLToPath } from "node:url";

const shim = (name) => fileURLToPath(new URL(`shims/${name}`, import.meta.url));

/** [the importer, what it imports, what it gets] */
const REPLACEMENTS = [
  [/./, /^undici$/, shim("undici.cjs")],
  [/undici\/lib/, /^node:http$/, shim("http-constants.cjs")],
  [/undici\/lib/, /client-h2\.js$|web\/fetch\/body\.js$/, shim("unused.cjs")],
  [/commander/, /^node:child_process$/, shim("unused.cjs")],
  [/./, /^signal-exit$/, shim("no-exit-hook.cjs")],
  [/./, /^graceful-fs$/, { id: "node:fs", external: true }],
];

/** [the file, its text, the new text]. The build fails if a library's update removes the text. */
const PATCHES = [[/undici\/lib\/dispatcher\/client-h1\.js$/, "= lazyllhttp()", "= loader.compileWasm(lazyllhttp)"]];

export const leanLibraries = {
  name: "lean-libraries",
  resolveId: (id, importer = "") => REPLACEMENTS.find(([from, what]) => from.test(importer) && what.test(id))?.[2],
  transform(code, id) {
    const patches = PATCHES.filter(([file]) => file.test(id));
    const patch = (text, [, old, replacement]) =>
      text.includes(old) ? text.replace(old, replacement) : this.error(`${id} no longer holds: ${old}`);
    return patches.length ? patches.reduce(patch, code) : undefined;
  },
};
