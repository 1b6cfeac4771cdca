import { expect, test } from "vitest";
import { newCapacity } from "../../src/context/capacity.ts";

/** The server has accepted 6,000 tokens, at four bytes each. */
const afterAccepting = () =>
  newCapacity({}, {}, [{ kind: "usage", model: "m", input: 6000, cached: 0, output: 1, bytes: 24_000 }]);

test("a refusal without numbers of a slightly shorter request does not cancel what the server accepted", () => {
  const capacity = afterAccepting();
  capacity.refused(22_000, {});
  expect(capacity.window()).toBe(6000);
  expect(capacity.limitBytes()).toBeLessThan(22_000);
});

test("a refusal without numbers of a much shorter request means that the server has changed", () => {
  const capacity = afterAccepting();
  capacity.refused(12_000, {});
  expect(capacity.window()).toBeLessThan(6000);
});
