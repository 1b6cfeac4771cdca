// write-sample.js made these samples: state-1-projects with release 0.1.0, and state-2 with release 0.2.0.
// They never change, and every later release must go on with all that they hold.
import { chmodSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openEditor } from "../acp/editor.ts";
import { call } from "../support/fake-server.js";
import { ROOT } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";
import { copySample, makeRepository, placeOf, SAMPLE_PLACE } from "./sample.js";

const FIXTURES = join(ROOT, "test/fixtures");
const shell = (command) => call("shell", { command });

async function opened(sample, settings) {
  const box = await sandbox(settings);
  makeRepository(box);
  copySample(join(FIXTURES, sample), box.root, SAMPLE_PLACE, await placeOf(box));
  return box;
}

/** Runs the jobs of one session, whatever the clock says. */
async function runJobs(box, session) {
  for (const job of await box.json("jobs", "-s", session))
    box.write(`../agent/jobs/${job.id}.json`, JSON.stringify({ ...job, due: "2020-01-01T00:00:00Z" }));
  return box.run(["watch", "--once", "-s", session]);
}

describe.each(["state-1-projects", "state-2"])("%s", (sample) => {
  test("every report says what it said in that release", async () => {
    const box = await opened(sample);
    const reports = JSON.parse(box.read("../reports.json"));
    // Sizes and times of change are those of the copy, and the order follows from them.
    const byName = (sessions) => Object.fromEntries(sessions.map(({ name, bytes, updated, ...rest }) => [name, rest]));
    expect(Object.keys(reports).length).toBeGreaterThan(20);
    for (const [line, then] of Object.entries(reports)) {
      const now = JSON.parse((await box.run([...line.split(" "), "--json"], { cwd: box.path("../plain") })).stdout);
      if (line === "sessions") expect(byName(now)).toMatchObject(byName(then));
      else expect(now, line).toMatchObject(then);
    }
  });

  test("a conversation goes on with its image, memory, summary and fresh start", async () => {
    const box = await opened(sample);
    expect(await box.ask("-s", "default", "--memory", "ops", "next")).toMatchObject({ code: 0, stderr: "" });
    expect(box.requests[0].text).toMatch(/7391[\s\S]*What is this[\s\S]*A dot\./);
    expect(box.requests[0].messages.filter(({ images }) => images)).toHaveLength(1);
    expect(box.requests[0].system).toContain("- db1");
    await box.ask("-s", "fresh", "next");
    expect(box.requests[1].text).toContain("The user counted.");
    expect(box.requests[1].text).not.toMatch(/Before the fresh start|The first/);
    expect(box.requests[1].system).toContain("- Likes tea.");
  });

  test.each(["responses", "anthropic"])("stored reasoning goes back to its model over %s", async (protocol) => {
    const box = await opened(sample, { protocol });
    expect((await box.ask("-s", protocol, "next")).code).toBe(0);
    expect(box.requests[0].messages[1]).toMatchObject({ text: "Looking.", reasoning: "first" });
  });

  test("the middle of saved output is found and read, in a fork whose original is gone", async () => {
    const readSaved = ({ results }) => call("read_file", { path: /\/\S+\.txt/.exec(results[0])[0], offset: 1000 });
    const box = await opened(sample, { script: [readSaved, call("search_history", { query: "999 midpoint" })] });
    await box.run(["sessions", "remove", "long"]);
    expect((await box.ask("-s", "copy", "next")).code).toBe(0);
    const [, page, found] = box.requests[2].results;
    expect(page).toContain("1000\nmidpoint");
    expect(found).toMatch(/1000\s+midpoint/);
  });

  test("edits are shown, undone and redone", async () => {
    const box = await opened(sample);
    expect((await box.run(["diff", "-s", "edits"])).stdout).toMatch(/-one\n\+three\n[\s\S]*\+new\n/);
    await box.run(["undo", "-s", "edits"]);
    expect(box.read("a.txt")).toBe("two\n");
    await box.run(["undo", "-s", "edits"]);
    expect(box.read("a.txt")).toBe("one\n");
    expect(box.exists("new/n.txt")).toBe(false);
    for (const _ of [1, 2]) await box.run(["redo", "-s", "edits"]);
    expect([box.read("a.txt"), box.read("new/n.txt")]).toEqual(["three\n", "new\n"]);
    await box.run(["undo", "-s", "outside"], { cwd: box.path("../plain") });
    expect(box.read("../plain/p.txt")).toBe("one\n");
  });

  test("a sub-agent has its log and memory, its edit can be undone, and no id is given out twice", async () => {
    const box = await opened(sample);
    await box.run(["undo", "-s", "team"]);
    expect(box.read("b.txt")).toBe("one\n");
    await box.run(["redo", "-s", "team"]);
    await box.run(["agents", "send", "-s", "team", "worker_001", "Again."]);
    expect(box.requests[0].text).toMatch(/Edit b\.txt[\s\S]*I did\./);
    expect(box.requests[0].system).toContain("- I edit files.");
    expect((await box.run(["agents", "spawn", "-s", "team", "../plain/worker.yaml"])).stdout).toBe("worker_003\n");
  });

  test("a paused round is approved from elsewhere, and goes on with its own folder, config and flags", async () => {
    const box = await opened(sample);
    const [{ id }] = await box.json("pending", "-s", "paused");
    expect(await box.run(["approve", id], { cwd: box.path("../plain") })).toMatchObject({ code: 0, stdout: "ok\n" });
    expect(box.requests[0].last.text).toBe("whole\n");
    expect(box.requests[0].system).toMatch(/From the other config\.[\s\S]*Be terse\./);
    expect(box.requests[0].body.reasoning_effort).toBe("low");
  });

  test("a call that was cut off is not run again, and the torn line after it costs nothing", async () => {
    const box = await opened(sample);
    expect((await box.ask("-s", "crashed", "--yes", "next")).code).toBe(0);
    expect(box.read("../plain/runs")).toBe("ran\n");
    expect((await box.run(["history", "-s", "crashed"])).stdout).toMatch(/Run it\.[\s\S]*next[\s\S]*ok/);
    expect(box.requests[0].results[0]).toMatch(/may have/);
  });

  test('the rules that "always" saved still allow, and the chat shows its earlier turns', async () => {
    const script = [shell("echo always"), call("edit_file", { path: "docs/d.txt", old: "two", new: "three" })];
    const box = await opened(sample, { script });
    const terminal = openTerminal(box, ["-s", "chat"], { rows: 60 });
    await terminal.sees(/Do both\.[\s\S]*Both done\.[\s\S]*by-2/);
    expect((await box.ask("-s", "chat", "--config", "../plain/other.yaml", "Again.")).code).toBe(0);
    expect(box.read("docs/d.txt")).toBe("three\n");
  });

  test("jobs run with the limits that they were booked with, and one that had failed repeats no call", async () => {
    const box = await opened(sample);
    await runJobs(box, "retried");
    expect(box.requests[0].results).toHaveLength(1);
    await runJobs(box, "reading");
    expect(box.requests[1].system).toContain("Only look.");
    expect(box.requests[1].tools).not.toContain("write_file");
    box.configure(`${box.read("../agent/config.yaml")}mode: auto\n`);
    box.server.script = [call("write_file", { path: "unasked", content: "" })];
    expect((await runJobs(box, "booking")).stdout).toContain("awaiting approval");
  });

  test("undo cancels a follow-up", async () => {
    const box = await opened(sample);
    await box.run(["undo", "-s", "booking"]);
    expect(await box.json("jobs", "-s", "booking")).toEqual([]);
  });

  test("what was not delivered is sent, the inbox knows what was read, and a job's pause can be answered", async () => {
    const box = await opened(sample, { files: { "../agent/ready": "" } });
    await runJobs(box, "answered");
    expect(box.read("../agent/mail")).toMatch(/^An old report\.\nThe job \w+ needs you/);
    expect((await box.json("inbox")).map(({ unread }) => unread)).toEqual([false, true, true]);
    await box.run(["approve", "-s", "asking"]);
    expect(box.requests[0].last.text).toBe("asked\n");
  });
});

describe("what version 2 added", () => {
  test("the samples since version 2 have every kind of log entry", () => {
    const shapes = readFileSync(join(ROOT, "src/core/entry-shapes.ts"), "utf8");
    const kinds = [...shapes.matchAll(/^ {2}(\w+): (?:shaped|isObject)/gm)].map(([, kind]) => kind);
    const logs = readdirSync(FIXTURES, { recursive: true })
      .filter((name) => !name.startsWith("state-1") && name.endsWith("history.jsonl"))
      .map((name) => readFileSync(join(FIXTURES, name), "utf8"));
    expect(kinds.length).toBeGreaterThan(20);
    expect(kinds.filter((kind) => !logs.some((log) => log.includes(`"kind":"${kind}"`)))).toEqual([]);
  });

  test("a project has its own conversation and memory, with the instructions and the skill that were given", async () => {
    const box = await opened("state-2");
    expect(await box.ask("next")).toMatchObject({ code: 0, stderr: "" });
    expect(box.requests[0].text).toMatch(/Look deep\.[\s\S]*Deep rule\.[\s\S]*Tidy the desk\./);
    expect(box.requests[0].system).toContain("- Uses tabs.");
  });

  test("a summary inside a turn, pointers, and withheld and shortened results hold", async () => {
    const box = await opened("state-2");
    expect(await box.ask("-s", "room", "next")).toMatchObject({ code: 0, stderr: "" });
    const { text, results } = box.requests[0];
    expect(text).toMatch(/Summary \d\.\nFiles changed: \S+notes\.txt[\s\S]*Read the pages\.[\s\S]*All read\./);
    expect(box.read(/in (\/\S+)/.exec(results.join("\n"))[1])).toMatch(/^Page \w\. /);
    await box.ask("-s", "shrunk", "next");
    expect(box.requests[1].results).toHaveLength(12);
    expect(box.requests[1].results[0].length).toBeLessThan(1500);
    await box.ask("-s", "withheld", "next");
    expect(box.requests[2].results[0]).toContain("Left out");
  });

  test("what commands changed is redone and undone from the snapshots", async () => {
    const box = await opened("state-2");
    chmodSync(box.path("f.txt"), 0o755);
    await box.run(["redo", "-s", "commands"]);
    expect(box.read("g.txt")).toBe("new\n");
    for (const _ of [1, 2]) await box.run(["undo", "-s", "commands"]);
    expect(["f.txt", "g.txt", "gone.txt"].map(box.read)).toEqual(["old f.txt\n", "old g.txt\n", "old gone.txt\n"]);
    expect(statSync(box.path("f.txt")).mode & 0o111).toBe(0);
  });

  test("a killed turn's steering message is logged, and its command's change can be undone", async () => {
    const box = await opened("state-2");
    // The time of a running command's note says when its agent died.
    const running = join(box.home, "sessions/killed/running");
    for (const note of readdirSync(running)) utimesSync(join(running, note), new Date(), new Date());
    await box.ask("-s", "killed", "next");
    expect(box.requests[0].text).toContain("Also do this.");
    for (const _ of [1, 2]) await box.run(["undo", "-s", "killed"]);
    expect(box.read("h.txt")).toBe("old h.txt\n");
  });

  test("an editor's choice of mode and a steering message come back", async () => {
    const box = await opened("state-2");
    const editor = await openEditor(box);
    const loaded = await editor.agent.request("session/load", { sessionId: "steered", cwd: box.work, mcpServers: [] });
    expect(loaded.configOptions[0].currentValue).toBe("read");
    expect(editor.text("user_message_chunk")).toContain("Use French.");
  });

  test("a job keeps the rule that it was allowed", async () => {
    const box = await opened("state-2", { script: [shell("echo allowed")] });
    await runJobs(box, "allowed");
    expect(box.requests[1].last.text).toBe("allowed\n");
  });
});
