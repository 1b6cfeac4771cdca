import { expect, test } from "vitest";
import { projectStorm, whyNoStorm } from "./project/storm.js";
import { storm } from "./storm.js";

// Each storm throws if a promise was broken. `npm run stress` runs them at full length.

test("a short storm of signals on one log breaks no promise", async () => {
  const { answers, commands } = await storm({ kills: 60, seed: 1 });
  expect(answers).toBeGreaterThan(0);
  expect(commands).toBeGreaterThan(0);
});

test("a kill in each phase of a long turn, of undo and of redo breaks no promise", { timeout: 300_000 }, async ({
  skip,
}) => {
  const obstacle = whyNoStorm();
  skip(Boolean(obstacle), obstacle);
  expect((await projectStorm({ kills: 15, seed: 1 })).kills).toBeGreaterThanOrEqual(15);
});
