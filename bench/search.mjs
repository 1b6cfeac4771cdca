// One search in a large repository, beside ripgrep where that is installed.
import { spawnSync } from "node:child_process";
import { writeTree } from "./inputs.mjs";
import { ms, race, row, times, withBoxes } from "./measure.mjs";

const FILES = 50_000;
const PATTERNS = {
  "a rare word": "zebraCrossing",
  "a regular expression": "zebra\\w+\\(\\d+\\)",
  "a regular expression with no word in it": "[XZ]{3}\\d{4}",
};

export const search = () =>
  withBoxes([{}], async (box) => {
    writeTree(box, FILES);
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
