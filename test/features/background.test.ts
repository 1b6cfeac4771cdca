import { chmodSync, readdirSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { dueTime } from "../../src/features/schedule/due-time.ts";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const heartbeat = { every: "30m", prompt: "Is all well?" };
const BEAT_FILE = "../agent/heartbeats/heartbeat.json";

async function background(settings) {
  const box = await sandbox(settings);
  const change = (file, edit) => box.write(file, JSON.stringify(edit(JSON.parse(box.read(file)))));
  box.once = (options) => box.run(["watch", "--once"], options);
  box.inbox = () => box.json("inbox");
  box.add = async (...args) => (await box.json("jobs", "add", ...args)).id;
  /** Moves the stored times back, as if this many minutes had passed. */
  box.pass = async (minutes) => {
    if (box.exists(BEAT_FILE)) change(BEAT_FILE, (state) => ({ ...state, last: state.last - minutes * 60_000 }));
    for (const name of box.exists("../agent/jobs") ? readdirSync(box.path("../agent/jobs")) : []) {
      change(`../agent/jobs/${name}`, (job) => ({ ...job, due: new Date(Date.parse(job.due) - minutes * 60_000) }));
    }
    return box.once();
  };
  return box;
}

test("the first beat is due at once; quiet ones are silent and do not grow the request; missed ones become one", async () => {
  const box = await background({
    config: { heartbeat },
    script: ["HEARTBEAT_OK", "**HEARTBEAT_OK**.", "`heartbeat_ok`", "HEARTBEAT_OK, but the disk is full"],
  });
  await box.once();
  expect(await box.pass(10)).toMatchObject({ code: 0, stdout: "" });
  for (const minutes of [25, 600, 31]) await box.pass(minutes);
  await box.once();
  expect(box.requests.map(({ messages }) => messages.length)).toEqual([1, 1, 1, 1]);
  expect(box.requests[0].last.text).toMatch(/^\[Automatic.*approves nothing[\s\S]*Is all well\?$/);
  expect(await box.inbox()).toMatchObject([
    { source: "heartbeat", text: "HEARTBEAT_OK, but the disk is full", unread: true },
  ]);
  expect((await box.run(["inbox", "--unread"])).stdout).toBe("");
});

test("when the key stops working it backs off and says so once", async () => {
  const box = await background({
    config: { heartbeat },
    script: () => ({ status: 401, body: { error: `bad key, request ${Math.random()}` } }),
  });
  await box.once();
  for (const minutes of [31, 31, 61, 61]) await box.pass(minutes);
  expect(box.requests.map(({ messages }) => messages.length)).toEqual([1, 1, 1]);
  expect(await box.inbox()).toMatchObject([{ status: "failed", text: expect.stringContaining("refused the key") }]);
});

test("a precheck can skip the beat, and its output joins the prompt", async () => {
  const files = { "../agent/check": "#!/bin/sh\ncat flag", "../place/a": "" };
  const box = await background({
    files,
    config: { heartbeat: { ...heartbeat, precheck: "./check", folder: "../place" } },
  });
  chmodSync(box.path("../agent/check"), 0o755);
  expect([(await box.once()).stdout, box.requests]).toEqual([expect.stringContaining("skipped"), []]);
  box.write("../place/flag", "91% {{prompt}}");
  await box.pass(31);
  expect(box.requests[0]).toMatchObject({
    last: { text: expect.stringContaining("\n91% {{prompt}}\n") },
    system: expect.stringContaining(`${box.root}/place`),
  });
});

test("a beat may look and take notes but not act, whatever the rules allow", async () => {
  const calls = [
    ["shell", { command: "touch made" }],
    ["read_file", { path: "/etc/passwd" }],
    ["memory", { action: "add", block: "memory", text: "noted" }],
    ["schedule_followup", { prompt: "later", delay_minutes: 1 }],
  ];
  const script = [{ calls: calls.map(([name, args]) => ({ name, args })) }, "HEARTBEAT_OK"];
  const box = await background({
    script,
    config: { heartbeat: { ...heartbeat, memory: "ops" }, followups: {}, permissions: { allow: ["*"] } },
  });
  await box.once();
  await box.pass(2);
  expect(box.requests[1].results.slice(0, 2)).toEqual([
    expect.stringContaining("no tool"),
    expect.stringContaining("Denied"),
  ]);
  expect([
    box.exists("made"),
    box.requests[2].tools.includes("shell"),
    box.requests[2].system.includes("- noted"),
  ]).toEqual([false, false, true]);
  expect((await box.inbox()).map(({ status }) => status)).toEqual(["note", "completed"]);
});

test("a beat is skipped while its session is busy", async () => {
  const box = await background({ config: { heartbeat }, script: [{ delay: 60_000 }] });
  box.start(["ask", "-s", "heartbeat", "hold"]);
  await until(() => box.requests.length);
  expect([(await box.once()).stdout, box.requests.length]).toEqual([expect.stringContaining("session is busy"), 1]);
});

test("a follow-up keeps its session, folder and scope but not --yes; its pause is delivered, and holds later jobs", async () => {
  const script = [
    call("schedule_followup", { prompt: "check the build", delay_minutes: 5 }),
    "booked",
    call("shell", { command: "pwd > where" }),
    "approved",
    "second",
  ];
  const box = await background({ script, config: { followups: {} }, files: { "sub/a": "" } });
  expect(
    (await box.run(["ask", "-q", "-y", "-s", "ops", "--memory", "bob", "go"], { cwd: box.path("sub") })).stderr,
  ).toContain("Nothing is running");
  expect(await box.json("jobs")).toMatchObject([{ kind: "followup", session: "ops", settings: { memory: "bob" } }]);
  await box.add("-s", "ops", "--in", "6m", "another");
  await box.pass(7);
  expect([await box.inbox(), box.requests.length]).toMatchObject([
    [{ status: "awaiting_approval", text: expect.stringContaining("agent approve") }],
    3,
  ]);
  await box.run(["approve", "-s", "ops"]);
  await box.once();
  expect([box.read("sub/where"), (await box.inbox()).at(-1).text]).toEqual([`${box.path("sub")}\n`, "second"]);
});

test("follow-ups are bounded in delay, length, number and chain", async () => {
  const book = (delay_minutes, prompt = "again") => ({ name: "schedule_followup", args: { prompt, delay_minutes } });
  const script = [{ calls: [book(0.5), book(61), book(1, "x".repeat(2001)), book(1), book(2)] }];
  const box = await background({ script, config: { followups: { max_delay: "1h", max_pending: 1 } } });
  await box.ask("go");
  for (const [index, pattern] of [/1 to 60/, /1 to 60/, /2,000/, /Booked/, /most allowed/].entries())
    expect(box.requests[1].results[index]).toMatch(pattern);
  box.server.script = ({ last }) => (last.role === "tool" ? last.text : { calls: [book(1)] });
  for (let round = 0; round < 11; round++) await box.pass(2);
  expect((await box.inbox()).map(({ text }) => text.startsWith("Booked"))).toEqual([...Array(9).fill(true), false]);
});

test("each job is claimed by exactly one of several runners", async () => {
  const box = await background({ script: ({ last }) => ({ text: last.text.split("\n").at(-1), delay: 30 }) });
  const names = Array.from({ length: 8 }, (_, n) => `job ${n}`);
  for (const [n, name] of names.entries()) await box.add("-s", `s${n % 3}`, name);
  await box.run(["jobs", "cancel", await box.add("cancelled")]);
  await Promise.all([1, 2, 3, 4].map(() => box.once()));
  expect([(await box.inbox()).map(({ text }) => text).sort(), box.requests.length, await box.json("jobs")]).toEqual([
    names,
    8,
    [],
  ]);
});

test("a job whose runner is killed is reported, and not run again", async () => {
  const box = await background({ script: [{ delay: 60_000 }] });
  const id = await box.add("work");
  const runner = box.start(["watch"]);
  await until(() => box.requests.length);
  expect((await box.run(["jobs", "cancel", id])).code).toBe(75);
  runner.child.kill("SIGKILL");
  await runner.done;
  await box.once();
  const text = expect.stringContaining("agent history --session default");
  expect(await box.inbox()).toMatchObject([{ id, status: "interrupted", text }]);
  expect(box.requests).toHaveLength(1);
});

test("a failing provider is retried three times by continuing the turn", async () => {
  const down = { status: 503, body: {}, headers: { "retry-after-ms": "0" } };
  const box = await background({
    config: { permissions: { allow: ["shell"] } },
    script: ({ last }) => (last.role === "tool" ? down : call("shell", { command: "echo ran >> runs" })),
  });
  await box.add("work");
  for (let retry = 0; retry < 3; retry++) await box.pass(6);
  expect(await box.inbox()).toEqual([]);
  await box.pass(6);
  expect([await box.inbox(), box.read("runs"), box.kinds().filter((kind) => kind === "user")]).toMatchObject([
    [{ status: "failed" }],
    "ran\n",
    ["user"],
  ]);
});

test("delivery to a command, a webhook and an extension; only the one that failed is tried again", async () => {
  const posts = [];
  const hook = createServer((request, response) =>
    request.on("data", (body) => response.writeHead(posts.push(JSON.parse(body)) > 1 ? 200 : 500).end()),
  );
  await new Promise((resolve) => hook.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => hook.close());
  const text = "$(touch made); 'done'";
  const files = {
    "../agent/x.mjs":
      'import fs from "node:fs"; export default { delivery: ({ text }) => fs.appendFileSync("extension", text) }',
  };
  const config = {
    extensions: ["x.mjs"],
    delivery: { command: ["sh", "-c", "cat >> mail"], webhook: `http://127.0.0.1:${hook.address().port}/` },
  };
  const box = await background({ files, config, script: [text] });
  await box.add("work");
  expect((await box.once()).stdout).toContain("webhook failed");
  expect((await box.run(["doctor"])).stdout).toContain("FAULT delivery");
  await box.once();
  await box.once();
  expect([
    box.read("../agent/mail"),
    box.read("extension"),
    posts.map((post) => post.text),
    box.exists("../agent/made"),
  ]).toEqual([`${text}\n`, text, [text, text], false]);
});

test.each([
  [{ heartbeat: { cron: "61 * * * *", prompt: "p" } }, "heartbeat.cron"],
  [{ heartbeat: { cron: "0 9 * * *", timezone: "Mars/Base", prompt: "p" } }, "Mars/Base"],
  [{ heartbeat: { every: "soon", prompt: "p" } }, "heartbeat.every"],
  [{ heartbeat: { ...heartbeat, folder: "nowhere" } }, "heartbeat.folder"],
  [{ delivery: { command: ["no-such-mailer"] } }, "no-such-mailer"],
  [{ model: "openai" }, "OPENAI_API_KEY"],
])("watch refuses to start on %j", async (config, message) => {
  const box = await sandbox({ config, env: config.model && { AGENT_MODEL: "" } });
  expect(await box.run(["watch"])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect((await box.run(["doctor"])).code).toBe(1);
});

test("watch picks up jobs and config edits, stands still on a broken one, and exits 0 on SIGTERM", async () => {
  const box = await background({ config: {} });
  const runner = box.start(["watch"]);
  await until(() => runner.stdout.includes("watching"));
  expect((await box.run(["jobs", "add", "--in", "1s", "work"])).stderr).toBe("");
  await until(() => runner.stdout.includes("completed"));
  box.configure("heartbeat: [");
  await until(() => runner.stdout.includes("mended"));
  box.configure({ heartbeat: { cron: "* * * * * *", timezone: "Asia/Tokyo", prompt: "p" } });
  await until(() => box.requests.length >= 3);
  runner.child.kill("SIGTERM");
  const { code, stdout } = await runner.done;
  expect([
    code,
    stdout
      .trimEnd()
      .split("\n")
      .filter((line) => !/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S/.test(line)),
  ]).toEqual([0, []]);
});

test("times are local unless they say otherwise, and are echoed back", async () => {
  const box = await sandbox({ env: { TZ: "Asia/Kolkata" } });
  const add = async (time) => (await box.run(["jobs", "add", "--at", time, "x"])).stdout;
  expect([await add("2090-05-01 09:00"), await add("2090-05-01T09:00Z")]).toEqual([
    expect.stringContaining("09:00 UTC+05:30"),
    expect.stringContaining("14:30 UTC+05:30"),
  ]);
  const now = Date.parse("2030-01-31T12:00Z");
  const read = (at) => new Date(dueTime({ at }, now)).toISOString().slice(5, 16);
  expect(["9am UTC", "12:30pm z", "tomorrow 23:00 -02:00"].map(read)).toEqual([
    "02-01T09:00",
    "01-31T12:30",
    "02-02T01:00",
  ]);
  expect(() => dueTime({ at: "2020-01-01" }, now)).toThrow("has passed");
  for (const at of ["2030-02-30", "25:00", "12:00 +25:00", "12:00 +02:75", "9", "01/02/2030", ""])
    expect(() => dueTime({ at }, now)).toThrow("not a time");
});

test("an open chat shows unread items and runs its own session's jobs", async () => {
  const box = await background({ script: ["from before", "from the chat"] });
  await box.add("-s", "other", "earlier");
  await box.once();
  await box.add("-s", "other", "not ours");
  const terminal = openTerminal(box, []);
  await terminal.sees(/inbox: job \w+, session other.*\nfrom before/);
  await terminal.type("/jobs add water the plants --in 1s\r");
  await terminal.sees(/from a job ──\n› water the plants\n\nfrom the chat/);
  await until(async () => (await box.json("jobs")).length === 1);
  expect([terminal.text().split("from the chat").length, await box.json("inbox", "--unread")]).toEqual([2, []]);
});

test("a precheck that cannot be run is a failure, told once; a timer with the beat's own period misses none", async () => {
  const box = await background({ config: { heartbeat: { ...heartbeat, precheck: "dff -h" } } });
  await box.once();
  await box.pass(61);
  expect(await box.inbox()).toMatchObject([
    { status: "failed", text: expect.stringMatching(/^The heartbeat failed: its precheck .*dff/) },
  ]);
  box.configure({ heartbeat });
  await box.pass(600);
  await box.pass(29.9);
  expect(box.requests).toHaveLength(2);
});

test("a job outlasts a broken extension, and another config leaves its deliveries alone", async () => {
  const config = { extensions: ["x.mjs"], delivery: { command: "cat >> mail" } };
  const box = await background({ config, files: { "../agent/x.mjs": "export default {", other: "" } });
  await box.add("work");
  await box.once();
  await box.run(["watch", "--once", "--config", "other"]);
  expect([box.read("../agent/mail"), readdirSync(join(box.home, "outbox")).length]).toEqual([
    expect.stringContaining("cannot start"),
    1,
  ]);
  box.write("../agent/x.mjs", "export default {}");
  await box.pass(2);
  expect([box.read("../agent/mail").endsWith(".\nok\n"), readdirSync(join(box.home, "outbox"))]).toEqual([true, []]);
});

test("a precheck that was mended and breaks again is reported again, even if it skipped every beat in between", async () => {
  const box = await background();
  for (const precheck of ["exit 127", "exit 1", "exit 127"]) {
    box.configure({ heartbeat: { ...heartbeat, precheck } });
    await box.pass(600);
  }
  expect((await box.inbox()).map(({ status }) => status)).toEqual(["failed", "failed"]);
});

test("jobs add does not warn while a timer looks after the session", async () => {
  const box = await background();
  const warningIn = async (session) => (await box.run(["jobs", "add", "--in", "20m", "-s", session, "x"])).stderr;
  await box.run(["watch", "--once", "-s", "ops"]);
  expect(await warningIn("ops")).toBe("");
  expect(await warningIn("other")).toContain("Nothing is running");
  await box.once();
  expect(await warningIn("other")).toBe("");
  const yesterday = new Date(Date.now() - 24 * 3600_000);
  utimesSync(box.path("../agent/runners/once.json"), yesterday, yesterday);
  expect(await warningIn("other")).toContain("Nothing is running");
});
