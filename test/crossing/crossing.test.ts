// Random stories of a person's work are played on the built product and on a model of what the manual promises.
// A failure lists its steps. FUZZ_SHRINK=1 also looks for the shortest story that fails, which can take minutes.
import fc from "fast-check";
import { expect, test } from "vitest";
import { hasBubblewrap } from "../support/bubblewrap.js";
import { fuzz } from "../support/fuzz.js";
import { story } from "./actions.ts";
import { play } from "./play.ts";
import { tour } from "./tour.ts";

const ACTIONS = "ask send refused answer save undo redo diff compact new fork switch job watch beat".split(" ");
const MEETINGS = [
  ...["ask", "auto", "read"].flatMap((mode) => [`a file tool in ${mode} mode`, `a command in ${mode} mode`]),
  "steering",
  "a steered turn pauses",
  "approve",
  "deny",
  "a message closes a pause",
  "a sub-agent's change",
  "a sub-agent is denied",
  "a sub-agent's summary",
  "a summary from a transcript",
  "a summary from the cached request",
  "compact writes a summary",
  "a request is too long for a small model",
  "a patch",
  "a file is left alone",
  "a second undo",
  "undo in a fork",
  "undo of a sub-agent's change",
  "undo of a turn that a summary knows of",
  "undo cancels a follow-up",
  "redo of changes",
  "redo of a sub-agent's message",
  "redo of a turn that a summary knows of",
  "nothing to redo",
  "a whole fork",
  "a fork at a turn",
  "a fork at a turn that has left the context",
  "a fork during a pause",
  "a fork with a summary",
  "a job runs",
  "a followup runs",
  "a background turn pauses",
  "a job waits for a pause",
];

const settings = { ...fuzz(4), examples: [[tour]], unbiased: true, endOnFailure: !process.env.FUZZ_SHRINK };

test("the features work together as the manual says", { timeout: settings.numRuns * 120_000 }, async () => {
  const counts = {};
  const property = fc.asyncProperty(story(20), async (drawn) => {
    for (const event of await play(drawn)) counts[event] = (counts[event] ?? 0) + 1;
  });
  const { failed, seed, errorInstance } = await fc.check(property, settings);
  if (failed) throw new Error(`With FUZZ_SEED=${seed}: ${errorInstance.message}`, { cause: errorInstance });
  if (process.env.FUZZ_SEED) console.log(`Exercised: ${JSON.stringify(counts)}`);
  // Without a sandbox the stories take other turns, which the list was not made for.
  if (!hasBubblewrap) return;
  const missed = [...ACTIONS, ...MEETINGS].filter((event) => !counts[event]);
  expect(missed, "what the stories never did").toEqual([]);
});
