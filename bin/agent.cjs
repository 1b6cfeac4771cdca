#!/usr/bin/env node
// Everything here is for start-up time. The program itself is src/cli/main.ts.
const { load, loader, saveCaches } = require("./load.cjs");

// V8 would spend longer optimising undici's parser than a whole turn takes, and Node waits for that before it exits.
// The flags go back at once, because code caches are valid only under the flags that they were made with.
loader.compileWasm = (compile) => {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up --no-wasm-lazy-compilation");
  try {
    return compile();
  } finally {
    setFlagsFromString("--wasm-dynamic-tiering --wasm-tier-up --wasm-lazy-compilation");
  }
};

if (process.env.AGENT_DEBUG === "1") require("./readable-stacks.cjs");

load("cli.cjs")
  .main(process.argv.slice(2))
  .then(() => {
    // A run that failed early has compiled little, and would make a poor cache.
    if (!process.exitCode) saveCaches();
    process.exit();
  });
