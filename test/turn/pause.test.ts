import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { parseLines } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

const round = {
  calls: [{ name: "search_files" }, { name: "shell", args: { command: "echo ran >> runs" } }],
  text: "About to.",
};
async function paused(settings, ...flags) {
  const box = await sandbox({ script: [round, "finished"], ...settings });
  const { code, stderr } = await box.ask(...flags, "go");
  expect(code).toBe(3);
  return { box, id: /agent approve (\w+)/.exec(stderr)[1] };
}

test.each(PROTOCOLS)(
  "%s: the whole round pauses, and another process finishes it with the same settings",
  async (protocol) => {
    const { box, id } = await paused(
      { protocol, files: { "../agent/memory/bob.md": "- bob's fact" } },
      "-s",
      "ops",
      "-m",
      "other",
      "-t",
      "low",
      "--memory",
      "bob",
      "--system",
      "Extra.",
    );
    expect(box.kinds("ops")).not.toContain("tool_result");
    expect(existsSync(`${box.logPath("ops")}.lock`)).toBe(false);
    expect(await box.json("pending")).toMatchObject([{ id, session: "ops", calls: [{ name: "shell" }] }]);
    expect((await box.run(["approve"])).code).toBe(1);
    expect(await box.run(["approve", id], { cwd: box.root })).toMatchObject({ code: 0, stdout: "finished\n" });
    const [before, after] = box.requests.map(({ body: { messages, input, ...rest }, system }) => ({ ...rest, system }));
    expect(after).toEqual(before);
    expect(box.read("runs")).toBe("ran\n");
    expect(await box.json("pending")).toEqual([]);
  },
);

test("a pause is used once, however many answer at the same time", async () => {
  const { box, id } = await paused();
  const codes = (await Promise.all([1, 2, 3, 4].map(() => box.run(["approve", id])))).map(({ code }) => code);
  expect(codes.sort()).toEqual([0, 1, 1, 1]);
  expect(box.read("runs")).toBe("ran\n");
});

test("deny gives its reason, and the allowed calls of the round still run", async () => {
  const { box } = await paused();
  expect((await box.run(["deny", "--reason", "too risky"])).stdout).toBe("finished\n");
  expect(box.requests[1].results).toEqual(["Nothing found.", expect.stringContaining("too risky")]);
  expect(box.exists("runs")).toBe(false);
});

test("edited arguments are checked, meet the rules again, and the model is told", async () => {
  const { box } = await paused({ script: [round, round], config: { permissions: { deny: ["shell(rm *)"] } } });
  const approve = async (json) => (await box.run(["approve", "--arguments", json])).code;
  expect(await approve("{oops")).toBe(2);
  expect(await approve('{"cmd": 1}')).toBe(2);
  expect(await approve('{"command": "rm x"}')).toBe(3);
  expect(await approve('{"command": "echo edited"}')).toBe(0);
  expect(box.requests[2].results.filter((_, index) => index % 2)).toEqual([
    expect.stringContaining("forbids"),
    expect.stringMatching(/changed the arguments[\s\S]*edited\n$/),
  ]);
  expect(box.exists("runs")).toBe(false);
});

test("the spent budget carries over", async () => {
  const { box } = await paused(
    { script: [call("search_files", { glob: "a" }), round, "stopping here"] },
    "--max-steps",
    "2",
  );
  const result = parseLines((await box.run(["approve", "--json"])).stdout).at(-1);
  expect(result).toMatchObject({ status: "limit_reached", usage: { output: 15 } });
});

test("a new turn closes it as not approved, and a fork does not copy it", async () => {
  const { box, id } = await paused();
  await box.run(["sessions", "fork", "copy"]);
  expect(await box.json("pending")).toHaveLength(1);
  await box.ask("something else");
  expect(box.requests[1].results[1]).toContain("did not approve");
  expect((await box.run(["approve", id])).code).toBe(1);
  expect(box.exists("runs")).toBe(false);
});

test("the chat offers it when it opens, holding no lock", async () => {
  const { box } = await paused();
  const terminal = openTerminal(box, []);
  await terminal.sees(/echo ran >> runs[\s\S]*waits for this/);
  await sleep(600);
  expect(existsSync(`${box.logPath()}.lock`)).toBe(false);
  await terminal.type("\x1b");
  await terminal.sees("still waits");
  await terminal.type("/pending\r");
  await terminal.sees(/still waits[\s\S]*waits for this/);
  await sleep(600);
  await terminal.type("\r");
  await terminal.sees("finished");
  expect(box.read("runs")).toBe("ran\n");
  expect(terminal.text().split("finished")).toHaveLength(2);
});

test("a turn keeps the config it was started with, and compaction leaves its pause alone", async () => {
  const calls = ["echo fine", "touch made"].map((command) => ({ name: "shell", args: { command } }));
  const { box } = await paused(
    {
      script: [{ calls }],
      config: { permissions: { allow: ["shell"] } },
      files: { strict: "permissions: { deny: [shell(touch *)] }" },
    },
    "--config",
    "strict",
  );
  expect((await box.run(["compact"])).code).toBe(1);
  expect((await box.run(["approve"])).code).toBe(0);
  expect(box.exists("made")).toBe(false);
});

test("--thinking default sets the configured level aside, also after a pause", async () => {
  const box = await sandbox({ config: { thinking: "high" }, script: [call("shell", { command: "true" }), "a", "b"] });
  await box.ask("--thinking", "default", "go");
  await box.run(["approve"]);
  await box.ask("again");
  expect(box.requests.map(({ body }) => body.reasoning_effort)).toEqual([undefined, undefined, "high"]);
});
