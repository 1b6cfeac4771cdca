// npm run stress [-- SEED]: the two full kill storms, and then the fault tests and fuzzers with many more cases.
import { spawnSync } from "node:child_process";
import { ROOT } from "../support/sandbox.js";
import { projectStorm, whyNoStorm } from "./project/storm.js";
import { storm } from "./storm.js";

const seed = Number(process.argv[2] ?? 1 + Math.floor(Math.random() * 1e9));
console.log(`Seed ${seed}. A storm of 1,000 signals:`);
console.log(await storm({ kills: 1000, seed }));

console.log("A storm of 1,000 SIGKILLs during long turns in one project:");
const onWave = (kills) => process.stderr.write(process.stderr.isTTY ? `${kills} kills\r` : "");
const obstacle = whyNoStorm();
console.log(obstacle ? `Skipped, because ${obstacle}.` : await projectStorm({ kills: 1000, seed, onWave }));

const suites = ["turn/faults", "providers/", "store/", "policy/", "context/", "crossing/", "chat/chat-parts"].map(
  (name) => `test/${name}`,
);
const env = { ...process.env, FUZZ_SEED: `${seed}`, FUZZ_SCALE: "20" };
process.exitCode = spawnSync("npx", ["vitest", "run", "--testTimeout=900000", ...suites], {
  cwd: ROOT,
  env,
  stdio: "inherit",
}).status;
