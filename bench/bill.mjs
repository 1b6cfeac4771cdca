// The bill for a long job: the input tokens of all its requests, priced as by a provider with a prompt cache.
// Nothing is timed, so the figures do not depend on the machine. Without PEERS, only turnlog runs.
import assert from "node:assert/strict";
import { ANSWER, asksForSummary, COMMANDS, filesFor, MIXES, outputsOf, scriptedModel, TASK } from "./long-job.mjs";
import { row, times, withBoxes } from "./measure.mjs";
import { peersFor } from "./peers.mjs";

const WINDOWS = { "200k": 200_000, "1M": 1_000_000 };
const BYTES_A_TOKEN = 4;
const PRICE = { cached: 0.1, fresh: 1.25 };
/** An output past `tool_output_bytes` is cut before the model first sees it. At about that size it counts as whole. */
const LONGEST_SHOWN_BYTES = 30_000;

/** A request in the order in which a cache reads it. In Chat Completions, the system prompt is the first message. */
const promptOf = ({ tools = [], instructions = "", messages, input }) =>
  Buffer.from(JSON.stringify([tools, instructions, messages ?? input]));

function sharedBytes(one, other) {
  const most = Math.min(one.length, other.length);
  let count = 0;
  while (count < most && one[count] === other[count]) count++;
  return count;
}

/**
 * The tokens of the newest calls and results, back to the first result that is shortened or missing.
 * `outputs` are those printed so far. If the request holds them all, nothing limits the figure.
 */
function newestWholeTokens(messages, outputs) {
  let number = outputs.length;
  let bytes = 0;
  for (const message of messages.toReversed()) {
    if (message.role === "tool") {
      const output = outputs[number - 1];
      const isCutToLimit = message.content.length >= LONGEST_SHOWN_BYTES;
      if (!message.content.includes(isCutToLimit ? output.slice(0, 100) : output)) break;
      number--;
    }
    if (message.role === "tool" || message.role === "assistant") bytes += JSON.stringify(message).length;
  }
  return number ? bytes / BYTES_A_TOKEN : Number.POSITIVE_INFINITY;
}

/** Runs the job with one agent, and gives its tally. A peer that is not installed gives nothing. */
function runJob(agent, rounds, window) {
  const isOurs = agent === "turnlog";
  const outputs = outputsOf(rounds);
  const model = scriptedModel(rounds);
  const tally = { agent, bill: 0, summaries: 0, refusals: 0, largest: 0, leastWhole: Number.POSITIVE_INFINITY };
  let previous = Buffer.alloc(0);
  let called = 0;

  // The server refuses a request past the window before it gets here, so that one costs nothing.
  function script({ body, tokens }) {
    const prompt = promptOf(body);
    const cached = sharedBytes(previous, prompt) / BYTES_A_TOKEN;
    previous = prompt;
    tally.bill += cached * PRICE.cached + (prompt.length / BYTES_A_TOKEN - cached) * PRICE.fresh;
    tally.largest = Math.max(tally.largest, tokens);
    if (asksForSummary(body)) tally.summaries++;
    else if (isOurs)
      tally.leastWhole = Math.min(tally.leastWhole, newestWholeTokens(body.messages, outputs.slice(0, called)));
    const reply = model(body);
    called += reply.calls?.length ?? 0;
    return { ...reply, cached: Math.floor(cached), output: Math.ceil(JSON.stringify(reply).length / BYTES_A_TOKEN) };
  }

  const settings = {
    script,
    window,
    onRequest: ({ tokens }) => tokens > window && tally.refusals++,
    isLenient: !isOurs,
    files: filesFor(outputs),
    config: { providers: { custom: { context_tokens: window } } },
  };
  return withBoxes([settings], async (box) => {
    const peer = peersFor(box, { prompt: TASK, window })[agent];
    if (!isOurs && !peer) return undefined;
    const { code, stdout, stderr } = await (isOurs ? box.ask("-y", TASK) : box.run([], peer));
    const ran = box.read("ran").split("\n").filter(Boolean);
    const outcome = `${agent} ran ${ran.length} of ${COMMANDS} commands and exited with ${code}: ${stderr.slice(-500)}`;
    assert.ok(ran.length === COMMANDS && new Set(ran).size === COMMANDS, outcome);
    assert.ok(code === 0 && stdout.includes(ANSWER), outcome);
    assert.deepEqual(box.server.refused, [], `${agent} sent a request that is not valid`);
    return tally;
  });
}

const thousands = (tokens) => `${(tokens / 1000).toFixed(1)}k`;

function resultOf({ bill, summaries, refusals, largest }) {
  const parts = [`${(bill / 1e6).toFixed(2)} million tokens`, `summaries: ${summaries}`];
  if (refusals) parts.push(`refusals: ${refusals}`);
  return [...parts, `largest request: ${thousands(largest)}`].join("; ");
}

export async function bill() {
  for (const [mix, rounds] of Object.entries(MIXES)) {
    for (const [size, window] of Object.entries(WINDOWS)) {
      const tallies = await Promise.all(["turnlog", "pi", "Codex"].map((agent) => runJob(agent, rounds, window)));
      const [ours, ...peers] = tallies.filter(Boolean);
      const [cheaper] = peers.toSorted((a, b) => a.bill - b.bill);
      const ratio = (tally) => (cheaper ? times(tally.bill, cheaper.bill, cheaper.agent) : "");
      const work = `The bill for ${COMMANDS} commands, ${mix}, ${size} window`;
      const whole = Number.isFinite(ours.leastWhole) ? `the newest ${thousands(ours.leastWhole)}` : "everything";
      row(work, `${resultOf(ours)}; always whole: ${whole}`, ratio(ours));
      for (const peer of peers) row(`${work}: ${peer.agent}`, resultOf(peer), ratio(peer));
    }
  }
}
