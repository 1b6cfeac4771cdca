import { cpSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

/** A sandbox with a copy of the package that has never run. */
async function freshlyInstalled() {
  const box = await sandbox();
  for (const part of ["bin", "dist", "package.json"])
    cpSync(join(ROOT, part), box.path(`copy/${part}`), { recursive: true, filter: (path) => !path.endsWith("cache") });
  const node = async (...args) =>
    expect(await box.run(args, { command: [process.execPath] })).toMatchObject({ code: 0, stderr: "" });
  function cacheOf(purpose, chunk) {
    const folder = readdirSync(box.path("copy/dist/cache")).find((name) => name.endsWith(purpose));
    return statSync(box.path(`copy/dist/cache/${folder}/${chunk}`));
  }
  return { box, node, cacheOf, agent: (...args) => node("copy/bin/agent.cjs", ...args) };
}

test("a cache that a small command made grows when a larger one runs, and is then left alone", async () => {
  const { agent, cacheOf } = await freshlyInstalled();
  await agent("--version");
  const first = cacheOf("other", "program.cjs");
  await agent("config", "show");
  const second = cacheOf("other", "program.cjs");
  expect(second.size).toBeGreaterThan(first.size);
  await agent("config", "show");
  expect(cacheOf("other", "program.cjs").ino).toBe(second.ino);
});

test("a program that only uses the library gets a cache too", async () => {
  const { box, node, cacheOf } = await freshlyInstalled();
  box.write(
    "ask.mjs",
    `import { createAgent } from "./copy/bin/library.mjs";
     const agent = await createAgent();
     await agent.ask("hi");
     await agent.close();`,
  );
  await node("ask.mjs");
  expect(cacheOf("ask", "turn.cjs").size).toBeGreaterThan(100_000);
});

test("the caches in an installed package stay small, and the rest goes to the user's folder, from which old ones go", async () => {
  const { box, agent } = await freshlyInstalled();
  const old = box.path("../agent/cache/0123456789ab-v18.0.0-x64-plain-ask");
  box.write(`${old}/turn.cjs`, "");
  utimesSync(old, 0, 0);
  await agent("ask", "hi");
  await agent("doctor");
  await agent("compact");
  const shared = readdirSync(box.path("copy/dist/cache"), { recursive: true });
  expect(shared.reduce((sum, name) => sum + statSync(box.path(`copy/dist/cache/${name}`)).size, 0)).toBeLessThan(3.5e6);
  expect(readdirSync(box.path("../agent/cache"))).toEqual([expect.stringMatching(/-other$/)]);
});

test("a Node with V8 flags does not overwrite the cache of one without", async () => {
  const { node, agent, cacheOf } = await freshlyInstalled();
  await agent("--version");
  const { ino } = cacheOf("plain-other", "program.cjs");
  await node("--max-old-space-size=4096", "copy/bin/agent.cjs", "--version");
  expect(cacheOf("plain-other", "program.cjs").ino).toBe(ino);
});

test("a run in which V8 may have dropped code adds the missing caches, and replaces none", async () => {
  const { box, node, cacheOf } = await freshlyInstalled();
  const program = (before) => `import { createAgent } from "./copy/bin/library.mjs";
    const agent = await createAgent();
    ${before}
    await agent.close();`;
  box.write("short.mjs", program(""));
  box.write("long.mjs", program('await new Promise(setImmediate); gc(); await agent.ask("hi");'));
  await node("--expose-gc", "short.mjs");
  const { ino } = cacheOf("ask", "runtime.cjs");
  await node("--expose-gc", "long.mjs");
  expect(cacheOf("ask", "connections.cjs").size).toBeGreaterThan(100_000);
  expect(cacheOf("ask", "runtime.cjs").ino).toBe(ino);
});
