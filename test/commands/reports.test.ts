import { expect, test } from "vitest";
import { createRuntime } from "../../src/commands/create-runtime.ts";
import { askProviders } from "../../src/commands/models.ts";
import { jsonLines } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

test("usage --days counts only the days on which the session was used", async () => {
  const record = (session) => jsonLines([{ model: "custom/m", session, input: 1, cached: 0, output: 1 }]);
  const box = await sandbox({
    files: {
      "../agent/usage/2020-01-01.jsonl": record("work"),
      "../agent/usage/2020-01-02.jsonl": record("work"),
      "../agent/usage/2020-01-03.jsonl": record("other"),
      "../agent/usage/2020-01-04.jsonl": "",
    },
  });
  expect(await box.json("usage", "--days", "1")).toMatchObject([{ day: "2020-01-03" }]);
  expect(await box.json("usage", "--days", "1", "-s", "work")).toMatchObject([{ day: "2020-01-02" }]);
});

test("doctor reports an extension whose path needs a missing variable, and goes on", async () => {
  const box = await sandbox({ config: `extensions: ["$\{NOT_SET}/x.mjs"]` });
  const findings = await box.json("doctor");
  expect(findings).toContainEqual({ check: "extension", ok: false, detail: expect.stringContaining("NOT_SET") });
  expect(findings.at(-1)).toMatchObject({ check: "state", ok: true });
});

test("doctor does not blame the sandbox for a fault in the rules", async () => {
  const box = await sandbox({ config: { permissions: { deny: ["shel(rm *)"] } } });
  const faults = (await box.json("doctor")).filter(({ ok }) => !ok).map(({ check }) => check);
  expect(faults).toContain("tools and rules");
  expect(faults).not.toContain("sandbox");
});

test("a provider that is set up by a bearer token is asked for its models", async () => {
  const box = await sandbox();
  // Nothing can be sent: the signal has already aborted, and there are no connections.
  const runtime = createRuntime({ env: { ...box.env, ANTHROPIC_AUTH_TOKEN: "made-up-token" }, folder: box.work });
  runtime.connections = () => Promise.reject(new Error("offline"));
  const listings = await askProviders({ runtime, options: {}, front: { signal: AbortSignal.abort() } });
  expect(listings.map(({ provider }) => provider)).toEqual(["custom", "anthropic"]);
});

test("doctor does not blame the key for a bad base URL", async () => {
  const box = await sandbox({ env: { AGENT_BASE_URL: "not a url" } });
  const faults = (await box.json("doctor")).filter(({ ok }) => !ok);
  expect(faults).toEqual([{ check: "provider", ok: false, detail: expect.stringContaining("URL") }]);
});

test("doctor reports a broken extension once, and says that the sandbox was not checked", async () => {
  const box = await sandbox({ config: { extensions: ["bad.mjs"] }, files: { "../agent/bad.mjs": "throw 'broken'" } });
  const findings = await box.json("doctor");
  expect(findings.filter(({ ok }) => !ok).map(({ check }) => check)).toEqual(["extension"]);
  expect(findings.find(({ check }) => check === "sandbox")?.detail).toContain("not checked");
});
