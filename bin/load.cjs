// Loads the chunks in dist/ with V8's code cache. A cache that is missing, stale, damaged or unwritable only costs time.
const fs = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");

const dist = path.join(__dirname, "..", "dist");
const modules = new Map();
const uncached = [];
const buildOnDisk = () => fs.readFileSync(path.join(dist, "build-id"), "latin1");
const build = buildOnDisk();
let folders;

/** What patched libraries call. See scripts/lean-libraries.mjs. */
const loader = { compileWasm: (compile) => compile(), importModule: (url) => import(url) };

/** Beside the package if that is writable, or else in the user's cache folder. */
function cacheFolders() {
  const { AGENT_HOME, XDG_CACHE_HOME, HOME } = process.env;
  const base = XDG_CACHE_HOME || (HOME && path.join(HOME, ".cache"));
  const own = AGENT_HOME ? path.join(AGENT_HOME, "cache") : base && path.join(base, "agent");
  const name = `${build}-${process.version}-${process.arch}`;
  return [path.join(dist, "cache"), own]
    .filter((folder) => folder && path.isAbsolute(folder))
    .map((folder) => path.join(folder, name));
}

/**
 * V8 trusts a cache, and crashes on a damaged one. So a file holds it twice, and the halves must agree.
 * Comparing them is quicker than loading a module that has a checksum.
 */
function readCache(name) {
  folders ??= cacheFolders();
  const file = folders.map((folder) => path.join(folder, name)).find((candidate) => fs.existsSync(candidate));
  try {
    const both = file && fs.readFileSync(file);
    const half = both?.subarray(0, both.length >> 1);
    return half?.length && half.equals(both.subarray(half.length)) ? half : undefined;
  } catch {
    return undefined;
  }
}

function load(name) {
  if (modules.has(name)) return modules.get(name).exports;
  // Chunks of two builds do not fit together, and a chat or a watch can outlive an upgrade.
  if (process.uptime() > 1 && buildOnDisk() !== build)
    throw Object.assign(new Error("turnlog was updated while it ran. Start it again."), { code: "ESTALE" });
  const filename = path.join(dist, name);
  const cachedData = readCache(name);
  const script = new Script(fs.readFileSync(filename, "latin1"), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.push({ name, script });
  const module = { exports: {} };
  modules.set(name, module);
  const requireFromChunk = (id) => (id.startsWith("./") ? load(id.slice(2)) : require(id));
  script.runInThisContext()(module.exports, requireFromChunk, module, filename, loader);
  return module.exports;
}

/** Saves what this run compiled. Each file appears whole, by a rename. */
function saveCaches() {
  const scripts = uncached.splice(0);
  for (const folder of scripts.length ? folders : []) {
    try {
      fs.mkdirSync(folder, { recursive: true, mode: folder.startsWith(dist) ? 0o755 : 0o700 });
      for (const { name, script } of scripts) {
        const temporary = path.join(folder, `${name}.${process.pid}`);
        const cache = script.createCachedData();
        fs.writeFileSync(temporary, Buffer.concat([cache, cache]), { mode: folder.startsWith(dist) ? 0o644 : 0o600 });
        fs.renameSync(temporary, path.join(folder, name));
      }
      return;
    } catch {}
  }
}

module.exports = { load, loader, saveCaches };
