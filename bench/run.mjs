// npm run bench [-- NAME...]: prints a Markdown table. With names, only those benchmarks run.
import { cpus } from "node:os";
import { acp } from "./acp.mjs";
import { bill } from "./bill.mjs";
import * as chat from "./chat.mjs";
import { hugeOutput, largeLog, queue, startUp, takeover, toolRounds } from "./core.mjs";
import * as features from "./features.mjs";
import { interfaces } from "./interfaces.mjs";
import * as library from "./library.mjs";
import { sandbox } from "./sandbox.mjs";
import { search } from "./search.mjs";
import { snapshots } from "./snapshots.mjs";

const all = {
  startUp,
  toolRounds,
  largeLog,
  hugeOutput,
  queue,
  takeover,
  ...chat,
  ...features,
  ...library,
  acp,
  search,
  sandbox,
  snapshots,
  bill,
  interfaces,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all);
const unknown = names.find((name) => !all[name]);
if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${Object.keys(all).join(", ")}`);

console.log(`Node ${process.versions.node}, ${process.platform}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log("| Work | Result | Comparison |\n|---|---|---|");
for (const name of names) await all[name]();
