// Drives the context window through random conversations, windows, refusals and crashes, and checks each of its
// promises (docs/architecture.md) at each step. A failure names the seed of its conversation.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fuzz } from "../support/fuzz.js";
import { MODEL, newWorld, POISON, randomFrom } from "./world.ts";

const { seed, numRuns } = fuzz(2000);
const BATCHES = 4;
/** A look at the log by a process that has no reason to make room. */
const ROOMY = { onlyLooks: true, isCompacting: false, contextTokens: undefined };

function must(holds, complaint) {
  if (!holds) throw new Error(complaint);
}

/** One turn. `past` is what the test knows of the turns that are not undone. */
async function runTurn(world, random, id, past, tally) {
  const { window, record } = world.open();
  const turn = { id, question: `<question ${id}>`, steering: [], results: [], changed: [], outcome: "crashed" };
  const isPoisoned = random.chance(0.04);
  const poison = (share) => (random.chance(share) ? POISON : "");
  const padded = (start, bytes) => start.padEnd(bytes, random.pick([" word", " ab\n", " é"]));
  const thinks = random.chance(0.3);
  const previous = past.at(-1);
  let unseen = [];
  let lastBody;
  /** A late message sends this turn's own answer back, which is new content that no earlier turn has failed on. */
  let hasPoisonedAnswer = false;
  record(...world.repairs());
  record({
    kind: "user",
    id,
    text: padded(turn.question + (isPoisoned ? POISON : ""), random.pick([20, 20, 300, 2000])),
  });
  past.push(turn);

  for (let rounds = random.pick([0, 0, 1, 3, 8, 30]); ; rounds--) {
    if (random.chance(0.1) && turn.steering.length < 3) {
      turn.steering.push(padded(`<steering ${id} ${turn.steering.length}>`, random.pick([20, 300])));
      record({ kind: "steer", text: turn.steering.at(-1) });
      tally.steered++;
    }
    world.failsSummaries = random.chance(0.05);
    world.notices.length = 0;
    must(!(window.windowTokens() < Math.max(1024, past.largestAccepted)), "the window is believed too small");
    const [summariesBefore, refusalsBefore, stepsBefore] = [world.summaries.length, world.sizeRefusals, world.steps];
    const recordedBefore = world.recordedSummaries;
    let seen;
    let tries = 0;
    for (;;) {
      seen = world.read(await window.nextRequest());
      tally.requests++;
      // A summary that is written in several parts counts only if all of them succeed.
      if (world.recordedSummaries > recordedBefore) past.summary = world.summaries.at(-1);
      must(++tries <= 24, "the tries are not bounded");
      must(world.told !== "config" || seen.tokens <= world.window, `${seen.tokens} tokens do not fit a known window`);
      must(seen.text.includes(turn.question), "the question is missing");
      for (const text of turn.steering) must(seen.text.includes(text), `${text.slice(0, 16)} is not whole`);
      const refusal = world.refusalOf(seen);
      if (!refusal) break;
      if (window.refused(refusal)) continue;
      must(
        isPoisoned || hasPoisonedAnswer || previous?.outcome !== "failed" || previous.isPoisoned,
        "content has failed two turns in a row",
      );
      must(isPoisoned || refusal.errorClass !== "too_large", "a turn that could fit has failed for its size");
      if (!turn.results.length) record({ kind: "exclude", turn: id, reason: "rejected" });
      return Object.assign(turn, { outcome: "failed", isPoisoned, isLeftOut: !turn.results.length });
    }
    if (random.chance(0.02)) return turn;
    const bytes = window.accepted();
    const wasSpared = world.notices.some((text) => text.includes("took it without"));
    const wasTrimmed = world.notices.some((text) => text.includes("left out"));
    const wasShortened = world.notices.some((text) => text.includes("shortened"));
    tally.spared += wasSpared;
    tally.trimmed += wasTrimmed;
    tally.summaries += world.summaries.length - summariesBefore;
    tally.pointers += seen.text.includes("removed here");

    must(tries === 1 || wasSpared || world.sizeRefusals > refusalsBefore, "something was left out without a word");
    must(world.told !== "numbers" || world.sizeRefusals - refusalsBefore <= 2, "numbers in a refusal were not used");
    must(!past.summary || seen.text.includes(past.summary), "the latest summary is missing");
    for (const { mark } of wasSpared ? [] : unseen) must(seen.text.includes(mark), `${mark} was never shown`);
    for (const [, path] of seen.text.matchAll(/It is in (\S+) for/g))
      must(world.copies.has(path), "a pointer leads nowhere");
    for (const text of past.undone.flatMap(({ question, steering }) => [question, ...steering]))
      must(!seen.text.includes(text), `${text} was undone`);
    for (const path of [...(previous?.changed ?? []), ...turn.changed].slice(-8))
      must(seen.text.includes(path) || past.hasSpared || wasSpared, `the change to ${path} is forgotten`);
    past.hasSpared ||= wasSpared;
    if (
      !wasShortened &&
      !past.hasSpared &&
      world.told === "config" &&
      world.isCompacting &&
      !past.hasTrimmed &&
      !wasTrimmed
    )
      checkNewestWhole(turn.results, seen, window.report().keepTokens);
    past.hasTrimmed ||= wasTrimmed;
    if (!past.hasTrimmed && !world.summaries.length)
      for (const { question, outcome } of past)
        must(
          outcome !== "answered" || seen.text.includes(question),
          `${question} went for an error that is not about size`,
        );
    if (world.steps === stepsBefore)
      must(seen.text.startsWith(lastBody ?? ""), "the start of the request changed without a step");
    lastBody = seen.text;
    if (random.chance(0.1)) {
      const other = world.open({ currentTurn: id, ...ROOMY });
      const again = world.read(await other.window.nextRequest());
      must(again.body === seen.body, "another process would send other bytes");
    }

    const usage = { kind: "usage", model: MODEL, input: seen.tokens, cached: 0, output: 5, bytes };
    past.largestAccepted = Math.max(past.largestAccepted, seen.tokens);
    const reasoning = thinks ? [world.reasoning(padded("Hm.", 1500))] : [];
    if (rounds <= 0) {
      const text = padded(`Done.${poison(0.02)}`, random.pick([10, 1500]));
      hasPoisonedAnswer ||= text.includes(POISON);
      record(...reasoning, { kind: "assistant", text }, usage);
      if (turn.steering.length >= 3 || !random.chance(0.1)) return Object.assign(turn, { outcome: "answered" });
      // A message came while the answer streamed.
      turn.steering.push(`<late ${id} ${turn.steering.length}>`);
      record({ kind: "steer", text: turn.steering.at(-1) });
      unseen = [];
      turn.results.push([{ mark: "", output: "", weight: 1700 }]);
      continue;
    }
    const calls = Array.from({ length: random.pick([1, 1, 1, 2, 4]) }, (_, index) => ({
      kind: "tool_call",
      id: random.pick([`c${rounds}_${index}`, `functions.work:${index}`]),
      name: "work",
      arguments: JSON.stringify({
        path: `/${id}/${rounds}/${index}.ts`,
        text: padded(poison(0.003), random.pick([0, 0, 0, 2500])),
      }),
    }));
    record(...reasoning, { kind: "assistant", text: `Working.${poison(0.005)}`, phase: "commentary" }, ...calls, usage);
    unseen = [];
    for (const call of calls) {
      if (random.chance(0.01)) return turn;
      const { path } = JSON.parse(call.arguments);
      if (random.chance(0.15))
        turn.changed.push(path) && record({ kind: "file_change", path, before: null, after: "" });
      const mark = `<result ${path}>`;
      const output = padded(
        mark + poison(0.003),
        Math.min(window.outputBytes() / 2, random.pick([30, 400, 1500, 6000, 20_000])),
      );
      const images = random.chance(0.02) ? [{ blob: path, media_type: "image/png" }] : undefined;
      record({ kind: "tool_result", id: call.id, output, images });
      unseen.push({ mark, output, weight: Buffer.byteLength(output + call.arguments) + 200 + (images ? 5000 : 0) });
    }
    turn.results.push(unseen);
  }
}

/** The rounds that lie within the newest keep_tokens are there word for word. */
function checkNewestWhole(rounds, seen, keepTokens) {
  let bytes = 0;
  for (const results of rounds.toReversed()) {
    bytes += results.reduce((sum, { weight }) => sum + weight, 0);
    if (bytes > keepTokens * 3) return;
    for (const { mark, output } of results) must(seen.text.includes(output), `${mark} is not whole`);
  }
}

/** With no skip file, every turn is shown again, or has been summarised. */
async function checkNothingLost(world, past) {
  const { window, record } = world.open({ ...ROOMY, withoutSkip: true });
  record(...world.repairs(), { kind: "user", id: "last", text: "And?" });
  const { text } = world.read(await window.nextRequest());
  must(!past.summary || text.includes(past.summary) || past.hasSpared, "the summary is lost");
  for (const { question, steering, isLeftOut } of world.summaries.length || past.hasSpared ? [] : past)
    for (const words of [question, ...steering]) must(isLeftOut || text.includes(words), `${words} is lost`);
}

async function converse(folder, conversationSeed, tally) {
  const random = randomFrom(conversationSeed);
  const world = newWorld(folder, random);
  const past = Object.assign([], { undone: [], largestAccepted: 0 });
  for (let number = random.between(1, 6); number > 0; number--) {
    await runTurn(world, random, `t${number}`, past, tally);
    if (random.chance(0.1)) {
      rmSync(world.files.skip, { force: true });
      past.largestAccepted = 0;
    }
    if (!random.chance(0.15)) continue;
    must(world.undo() === past.at(-1).id, "undo did not take the last turn");
    past.undone.push(past.pop());
    past.summary = undefined;
    tally.undone++;
  }
  await checkNothingLost(world, past);
}

test.each(Array.from({ length: BATCHES }, (_, batch) => batch))("the promises hold in batch %i", async (batch) => {
  const folder = mkdtempSync(join(tmpdir(), "turnlog-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const tally = { requests: 0, pointers: 0, summaries: 0, trimmed: 0, spared: 0, undone: 0, steered: 0 };
  const faults = [];
  for (let run = batch; run < numRuns && faults.length < 12; run += BATCHES) {
    const conversationSeed = seed * 100_003 + run;
    await converse(folder, conversationSeed, tally).catch((error) =>
      faults.push(`${conversationSeed}: ${error.message}`),
    );
  }
  expect(faults).toEqual([]);
  // The conversations must really reach each way of making room.
  for (const [name, times] of Object.entries(tally)) expect(times, name).toBeGreaterThan(20);
});
