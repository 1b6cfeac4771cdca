// One search in a large repository, beside ripgrep where that is installed.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../test/support/sandbox.js";
import { ms, race, row, times, withBoxes } from "./measure.mjs";

const FILES = 50_000;
const PATTERNS = {
  "a rare word": "zebraCrossing",
  "a regular expression": "zebra\\w+\\(\\d+\\)",
  "a regular expression with no word in it": "[XZ]{3}\\d{4}",
};

/** Copies of this project's source files, twenty to a folder. */
export function writeTree(box) {
  const sources = readdirSync(join(ROOT, "src"), { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => readFileSync(join(ROOT, "src", name), "utf8"));
  for (let n = 0; n < FILES; n++) {
    const rare = n % 10_000 ? "" : "zebraCrossing(12); // XZX2030\n";
    const folder = `packages/package-${Math.floor(n / 1000)}/src/part-${Math.floor(n / 20)}`;
    box.write(`${folder}/module-${n}.ts`, sources[n % sources.length] + rare);
  }
  box.write(".gitignore", "node_modules/\ndist/\n/coverage\n*.log\n*.tmp\n.cache\n.DS_Store\n**/generated/*.js\n");
  spawnSync("git", ["init", "-q"], { cwd: box.work, env: box.env });
}

export const search = () =>
  withBoxes([{}], async (box) => {
    writeTree(box);
    const hasRipgrep = !spawnSync("rg", ["--version"], { env: box.env }).error;
    for (const [name, pattern] of Object.entries(PATTERNS)) {
      let step = 0;
      box.server.script = () => (step++ % 2 ? "Done." : { calls: [{ name: "search_files", args: { pattern } }] });
      const jobs = { agent: box.job(["ask", "Find it."]) };
      if (hasRipgrep) jobs.rg = box.job(["-n", pattern, "."], { command: ["rg"] });
      const { agent, rg } = await race(jobs, 5);
      row(`\`agent ask\` with a search of 50,000 files for ${name}`, ms(agent), rg && times(agent, rg, "ripgrep"));
    }
  });
