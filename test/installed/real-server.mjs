// real-server.mjs AGENT URL: the main job, by an installed command, against a llama.cpp server with a
// 4,096-token window
// whose model "tiny" calls read_file on a.txt and then greets.
import assert from "node:assert/strict";
import { createSandbox, parseLines, plainTurns, until } from "../support/sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

const [agent, url] = process.argv.slice(2);
await until(
  () =>
    fetch(`${url}/models`).then(
      ({ ok }) => ok,
      () => false,
    ),
  () => url,
  120_000,
);

for (const protocol of PROTOCOLS) {
  const box = await createSandbox({
    protocol,
    env: { AGENT_BASE_URL: url, AGENT_MODEL: "custom/tiny" },
    files: { "a.txt": "The word is pelican.\n" },
    log: plainTurns(120, 300),
  });
  const ask = (...flags) =>
    box.run(["ask", ...flags, "what does a.txt say?"], { command: [agent], input: "Some notes.\n" });
  const first = await ask();
  assert.deepEqual([first.code, first.stdout], [0, "Hello from a tiny model.\n"], first.stderr);
  assert.match(first.stderr, /left out \d+ older turns[\s\S]*read_file a\.txt/);
  assert.ok(box.entries().some(({ output }) => `${output}`.includes("pelican")));
  const second = parseLines((await ask("--json")).stdout);
  assert.equal(second.at(-1).status, "completed", JSON.stringify(second.at(-1)));
  assert.ok(!second.some(({ topic }) => topic === "trim" || topic === "retry"));
  console.log(`${protocol}: a size rejection, a tool round and a second turn all passed`);
  box.close();
}
