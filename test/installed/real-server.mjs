// real-server.mjs AGENT URL: the main job and a long turn, by an installed command, against a llama.cpp server with a
// 4,096-token window. Its model "tiny" calls read_file on a.txt and then greets.
import assert from "node:assert/strict";
import { call } from "../support/fake-server.js";
import { createSandbox, parseLines, plainTurns, until } from "../support/sandbox.js";
import { PROTOCOLS } from "../support/wire.js";
import { relayTo } from "./relay.mjs";

const ROUNDS = 80;
const MOST_REFUSALS = 3;
const QUESTION = "Read every chapter in order, and tell me which one names a pelican.";
const ANSWER = "No chapter names a pelican.";
const SENTENCE = "The keeper walked along the shore at dawn and counted the birds that had come in overnight.\n";
const SUMMARY = "The chapters read so far tell of a keeper who counts birds, and none names the bird. ".repeat(6);

const [agent, url] = process.argv.slice(2);

async function shortTurns(protocol) {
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
  assert.match(first.stderr, /Summarising \d+ older turns[\s\S]*read_file a\.txt/);
  assert.ok(box.entries().some(({ output }) => `${output}`.includes("pelican")));
  const second = parseLines((await ask("--json")).stdout);
  assert.equal(second.at(-1).status, "completed", JSON.stringify(second.at(-1)));
  assert.ok(!second.some(({ topic }) => topic === "trim" || topic === "retry"));
  console.log(`${protocol}: a size rejection, a tool round and a second turn all passed`);
  box.close();
}

const asksForSummary = ({ tools, last }) => !tools.length || last.text.startsWith("[Write the summary");

/** One turn that reads many times what the window holds. The agent is not told the window's size. */
async function longTurn(protocol) {
  const chapters = Array.from({ length: ROUNDS }, (_, index) => `chapter-${index + 1}`);
  const unread = [...chapters];
  const { script, accepted, refusals } = relayTo(url, (request) => {
    if (asksForSummary(request)) return { text: SUMMARY };
    const path = unread.shift();
    return path ? call("read_file", { path }, { text: `Next I will read ${path}.` }) : { text: ANSWER };
  });
  const box = await createSandbox({
    protocol,
    script,
    env: { AGENT_MODEL: "custom/tiny" },
    files: Object.fromEntries(chapters.map((name) => [name, `This is ${name}.\n`.padEnd(2000, SENTENCE)])),
  });
  const { code, stdout, stderr } = await box.run(["ask", QUESTION], { command: [agent] });
  assert.equal(code, 0, `${protocol}: the long turn failed:\n${stderr}`);
  assert.ok(stdout.includes(ANSWER), stdout);
  assert.deepEqual(box.server.refused, [], `${protocol}: a request was not valid`);
  const results = box.entries().filter(({ kind }) => kind === "tool_result");
  const read = results.map(({ output }) => /This is (chapter-\d+)\./.exec(output)?.[1]);
  assert.deepEqual(read, chapters, `${protocol}: each chapter is read once, in order`);
  const working = box.requests.filter((request) => !asksForSummary(request));
  const lostAt = working.findIndex(({ text }) => !text.includes(QUESTION));
  assert.equal(lostAt, -1, `${protocol}: working request ${lostAt + 1} lacks the question`);
  for (const refusal of refusals) assert.match(refusal, /exceed_context_size_error/);
  assert.ok(refusals.length <= MOST_REFUSALS, `${protocol}: ${refusals.length} refusals:\n${refusals.join("\n")}`);
  console.log(
    `${protocol}: a turn of ${ROUNDS} rounds passed (refusals: ${refusals.length}, ` +
      `summaries: ${box.requests.length - working.length}, largest request: ${Math.max(...accepted)} tokens)`,
  );
  box.close();
}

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
  await shortTurns(protocol);
  await longTurn(protocol);
}
