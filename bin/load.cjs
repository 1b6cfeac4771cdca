// Loads the chunks in dist/ with V8's code cache. A cache that is missing, stale, damaged or unwritable only costs time.
const fs = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");

const dist = path.join(__dirname, "..", "dist");
const SAVE_AFTER_MS = 1000;
let scratch = Buffer.allocUnsafeSlow(1 << 20);

/** A file's bytes, which are valid until the next call. Fresh memory for each chunk would cost a millisecond in all. */
function readBriefly(file) {
  const descriptor = fs.openSync(file);
  try {
    for (let size = 0, added = 1; ; size += added) {
      if (size === scratch.length) scratch = Buffer.concat([scratch], 4 * size);
      added = fs.readSync(descriptor, scratch, size, scratch.length - size, size);
      if (!added) return scratch.subarray(0, size);
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

const readAscii = (file) => readBriefly(file).toString("latin1");
const buildOnDisk = () => readAscii(`${dist}/build-id`);
const build = buildOnDisk();

/**
 * Compiles undici's HTTP parser without V8's optimiser, which would take longer than a whole turn and delay the exit.
 * The flags go back at once, and a process that was started with WebAssembly flags of its own keeps those.
 */
function compileWasm(compile) {
  if (/wasm|liftoff/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`)) return compile();
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up --no-wasm-lazy-compilation");
  try {
    return compile();
  } finally {
    setFlagsFromString("--wasm-dynamic-tiering --wasm-tier-up --wasm-lazy-compilation");
  }
}

/** The folder beside the package, which all its users share, and the user's own. */
function cacheFolders(purpose) {
  const { AGENT_HOME, XDG_CACHE_HOME, HOME, NODE_OPTIONS } = process.env;
  const base = XDG_CACHE_HOME || (HOME && path.join(HOME, ".cache"));
  const own = AGENT_HOME ? path.join(AGENT_HOME, "cache") : base && path.join(base, "agent");
  // V8 refuses a cache that was made under other flags.
  const flags = process.execArgv.length || NODE_OPTIONS ? require("node:v8").cachedDataVersionTag() : "plain";
  const name = `${build}-${process.version}-${process.arch}-${flags}-${purpose}`;
  return { shared: `${dist}/cache/${name}`, own: own && path.isAbsolute(own) ? `${own}/${name}` : undefined };
}

/**
 * V8 trusts a cache, and crashes on a damaged one. So a file holds it twice, and the halves must agree.
 * Comparing them is quicker than loading a module that has a checksum.
 */
function readCache(folder, name) {
  try {
    if (!folder || !fs.existsSync(`${folder}/${name}`)) return undefined;
    const both = readBriefly(`${folder}/${name}`);
    const half = both.subarray(0, both.length >> 1);
    return half.length && half.equals(both.subarray(half.length)) ? half : undefined;
  } catch {
    return undefined;
  }
}

/**
 * A cache holds only the functions that have run, and each of them takes time to load. So single questions, which
 * scripts ask over and over, have the purpose "ask" and caches of their own.
 */
function openChunks(purpose) {
  const folders = cacheFolders(purpose);
  const chunks = new Map();
  // Full garbage collections drop the code that has not run lately. The first of them clears this. An object
  // would not do, as newer versions of V8 also clear one in a small collection.
  const noCodeDropped = new WeakRef(Symbol());
  let hasNewCode = false;
  let saving;

  function load(name) {
    if (chunks.has(name)) return chunks.get(name).module.exports;
    // Chunks of two builds do not fit together, and a chat or a watch can outlive an upgrade.
    if (process.uptime() > 1 && buildOnDisk() !== build)
      throw Object.assign(new Error("turnlog was updated while it ran. Start it again."), { code: "ESTALE" });
    const filename = `${dist}/${name}`;
    const source = readAscii(filename);
    const cachedData = readCache(folders.own, name) ?? readCache(folders.shared, name);
    const script = new Script(source, { filename, cachedData });
    const cachedBytes = cachedData && !script.cachedDataRejected ? cachedData.length : 0;
    if (!cachedBytes) {
      hasNewCode = true;
      // By the end of a long run, the code that started it would be gone.
      clearTimeout(saving);
      saving = setTimeout(saveCaches, SAVE_AFTER_MS).unref();
    }
    const module = { exports: {} };
    chunks.set(name, { module, script, cachedBytes });
    const requireFromChunk = (id) => (id.startsWith("./") ? load(id.slice(2)) : require(id));
    script.runInThisContext()(module.exports, requireFromChunk, module, filename, compileWasm);
    return module.exports;
  }

  /** A run that needed a new chunk has done something new, so the caches of the other chunks may grow too. */
  function saveCaches() {
    const mayGrow = hasNewCode && noCodeDropped.deref();
    const grown = [...chunks].flatMap(([name, chunk]) => {
      const cache = mayGrow || !chunk.cachedBytes ? chunk.script.createCachedData() : "";
      if (cache.length <= chunk.cachedBytes) return [];
      chunk.cachedBytes = cache.length;
      return [{ name, cache }];
    });
    if (grown.length) require("./write-caches.cjs").writeCaches(folders, grown);
  }

  return { load, saveCaches };
}

module.exports = { openChunks };
