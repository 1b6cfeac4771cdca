// Runs on npm install and npm pack, and builds dist/.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

// For `npm install -g` of a git URL, npm 11 runs this in a temporary clone with no devDependencies.
if (!existsSync("node_modules/rolldown")) {
  execFileSync("npm", ["ci", "--ignore-scripts", "--include=dev", "--global=false", "--prefix", "."], {
    stdio: ["ignore", 2, 2],
  });
}

// It has also linked the global package folder to that clone, which it is about to delete.
const { _PACOTE_NO_PREPARE_: isInnerRun, npm_config_global_prefix: prefix = "" } = process.env;
const installed = join(prefix, "lib/node_modules/turnlog");
if (
  isInnerRun &&
  existsSync(installed) &&
  lstatSync(installed).isSymbolicLink() &&
  realpathSync(installed) === realpathSync(".")
) {
  unlinkSync(installed);
  mkdirSync(installed);
}

await import("./build.mjs");
