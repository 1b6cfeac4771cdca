#!/usr/bin/env node
// Everything here is for start-up time. The program itself is src/cli/main.ts.
const args = process.argv.slice(2);
const { load, saveCaches } = require("./load.cjs").openChunks(args[0] === "ask" ? "ask" : "other");

if (process.env.AGENT_DEBUG === "1") require("./readable-stacks.cjs");

load("cli.cjs")
  .main(args)
  .then(() => {
    // A run that failed early has compiled little, and would make a poor cache.
    if (!process.exitCode) saveCaches();
    process.exit();
  });
