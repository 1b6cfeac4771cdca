import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

let counter = 0;
const busy = ({ body }) =>
  body.tool_choice
    ? call("search_files", {}, { text: "Here is where I stand." })
    : call("search_files", { glob: `${counter++}` });

test.each(PROTOCOLS)("%s: at the step limit the model gets one last word, and no more calls", async (protocol) => {
  const box = await sandbox({ protocol, script: busy });
  expect(await box.ask("--max-steps", "2", "go")).toMatchObject({ code: 4, stdout: "Here is where I stand.\n" });
  expect(box.requests).toHaveLength(3);
  expect(box.kinds().filter((kind) => kind === "tool_call")).toHaveLength(2);
});

test("the loop guard warns at the third repeat and stops at the fifth", async () => {
  const box = await sandbox({ script: () => call("shell", { command: "seq 20000" }) });
  expect((await box.ask("-y", "go")).code).toBe(4);
  const warned = box.requests.at(-1).results.flatMap((text, index) => (text.includes("exact call") ? index + 1 : []));
  expect(warned).toEqual([3, 4]);
});

test("running the tests again after each edit is no loop", async () => {
  const script = Array.from({ length: 6 }, (_, n) => [
    call("write_file", { path: "f", content: `${n}` }),
    call("shell", { command: "true" }),
  ]).flat();
  const box = await sandbox({ script });
  expect((await box.ask("-y", "go")).code).toBe(0);
});

test("limits on tokens and time", async () => {
  const box = await sandbox({ script: busy, config: { limits: { max_tokens: 1000 } } });
  expect(await box.ask("go")).toMatchObject({ code: 4, stderr: expect.stringContaining("limits.max_tokens") });
  box.configure({ limits: { max_run_seconds: 1 } });
  box.server.script = [call("shell", { command: "sleep 300" })];
  expect(await box.ask("-y", "go")).toMatchObject({ code: 4, stderr: expect.stringContaining("max_run_seconds") });
});

test("the daily limit holds across sessions and --no-history", async () => {
  const box = await sandbox({
    script: () => ({ text: "ok", input: 600 }),
    config: { limits: { max_tokens_per_day: 1000 } },
  });
  const codes = [
    await box.ask("-s", "a", "hi"),
    await box.ask("--no-history", "hi"),
    await box.ask("-s", "b", "hi"),
  ].map(({ code }) => code);
  expect(codes).toEqual([0, 0, 4]);
  expect(box.requests).toHaveLength(2);
});

test("two calls in turn are a loop too", async () => {
  const box = await sandbox({ script: ({ results }) => call("shell", { command: `echo ${results.length % 2}` }) });
  expect(await box.ask("-y", "go")).toMatchObject({ code: 4, stderr: expect.stringContaining("same call") });
});

test("a turn gets 500 rounds and a background turn 50, unless the config sets the limit", async () => {
  let rounds = 0;
  const script = ({ last }) =>
    last.text.includes("limit of") ? last.text : call("read_file", { path: `${rounds++}` });
  const box = await sandbox({ script, keeps: false });
  expect((await box.ask("-q", "--no-history", "go")).stderr).toContain("after 500 tool rounds");
  for (const [config, limit] of [
    [{}, 50],
    [{ limits: { max_steps: 60 } }, 60],
  ]) {
    box.configure(config);
    await box.run(["jobs", "add", "go"]);
    await box.run(["watch", "--once"]);
    expect((await box.json("inbox")).at(-1).text).toContain(`after ${limit} tool rounds`);
  }
});
