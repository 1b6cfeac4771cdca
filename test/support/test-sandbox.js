import { expect, onTestFinished } from "vitest";
import { createSandbox } from "./sandbox.js";

/** A sandbox for one test, which fails if the strict server refused any request. */
export async function sandbox(settings) {
  const box = await createSandbox(settings);
  onTestFinished(async () => {
    await box.stop();
    box.close();
    expect(box.server.refused).toEqual([]);
  });
  return box;
}
