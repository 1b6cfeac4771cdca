import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

const isForSummary = ({ tools, last }) => !tools.length || last.text.includes("[Write the summary");
const skipPath = (box) => join(box.logPath(), "../history.skip");
const pageOf = (round, bytes) => `page ${round}\n`.padEnd(bytes, "some words of it\n");

/** A model that reads a new page in each of `rounds` rounds. `first` is what it does before that. */
async function longJob({ rounds, bytes, reads = 1, reasoning, first = [], config, ...settings }) {
  const job = { round: 0, summaries: [], refusals: 0, working: [] };
  const box = await sandbox({
    keeps: false,
    config: { limits: { max_steps: 1000 }, ...config },
    onRequest(request) {
      job.last = request;
      job.refusals += request.tokens > box.server.window;
    },
    script(request) {
      if (isForSummary(request)) return `summary ${job.summaries.push(request)}.`.padEnd(600, " gist");
      job.working.push({ tokens: request.tokens, hasQuestion: request.text.includes("the question") });
      job.onWork?.(request);
      if (first.length) return first.shift();
      if (job.round++ >= rounds) return "the answer";
      const names = Array.from({ length: reads }, (_, index) => `${job.round}-${index}`);
      for (const name of names) box.write(name, pageOf(name, bytes));
      const calls = names.map((path) => ({ name: "read_file", args: { path } }));
      return { text: `Reading page ${job.round}.`, reasoning, calls };
    },
    ...settings,
  });
  return { box, job };
}
const told = (context_tokens) => ({ providers: { custom: { context_tokens } } });

test.each(PROTOCOLS)("%s: 600 rounds finish in a 32k window, with no refusal", async (protocol) => {
  const { box, job } = await longJob({ protocol, rounds: 600, bytes: 7000, window: 32_768, config: told(32_768) });
  expect(await box.ask("-q", "the question")).toMatchObject({ code: 0, stdout: "the answer\n" });
  expect(job.refusals).toBe(0);
  expect(job.working).toHaveLength(601);
  expect(job.working.filter(({ hasQuestion }) => !hasQuestion)).toEqual([]);
  expect(job.summaries.length).toBeLessThan(20);
});

test.each([
  ["with numbers", undefined, 3],
  ["without numbers", "The conversation is too long", 10],
])("a window that nobody named is learnt from few refusals %s", async (_, overflow, most) => {
  const { box, job } = await longJob({ rounds: 300, bytes: 7000, window: 32_768, overflow });
  expect((await box.ask("-q", "the question")).code).toBe(0);
  expect(job.refusals).toBeLessThanOrEqual(most);
  expect(job.last.last.text).toBe(pageOf("300-0", 7000));
});

test.each([[true], [false]])("much reasoning does not stop a long turn (compaction %s)", async (compaction) => {
  const reasoning = "Let me think. ".repeat(300);
  const config = { compaction, ...told(32_768) };
  const { box, job } = await longJob({ rounds: 300, bytes: 7000, reasoning, window: 32_768, config });
  expect((await box.ask("-q", "the question")).code).toBe(0);
  expect(job.refusals).toBe(0);
  expect(job.summaries.length > 0).toBe(compaction);
});

test("in a huge window the trigger holds, recent rounds stay whole, and undo passes the summaries", async () => {
  const first = [call("write_file", { path: "made.txt", content: "x" })];
  const log = plainTurns(2);
  const { box, job } = await longJob({ rounds: 130, bytes: 12_000, first, log, config: told(1_000_000) });
  let leastWhole = Number.POSITIVE_INFINITY;
  job.onWork = ({ results }) => {
    const whole = results.filter(({ length }) => length === 12_000).length;
    if (job.round > 10) leastWhole = Math.min(leastWhole, (whole * 12_000) / 4);
  };
  await box.ask("-y", "the question");
  expect(Math.max(...job.working.map(({ tokens }) => tokens))).toBeLessThan(80_000);
  expect(leastWhole).toBeGreaterThanOrEqual(20_000);
  expect(job.last.text).toMatch(/summary 1\..*\nFiles changed: \S+made\.txt/);
  expect((await box.run(["undo"])).stdout).toContain("Removed");
  await box.ask("next");
  expect(job.last.messages.map(({ text }) => text.slice(0, 10))).toEqual([
    "question 0",
    "answer 0 w",
    "question 1",
    "answer 1 w",
    "next",
  ]);
});

test("a summary in the middle of a turn reuses the cached request, and does not cost Claude its cache", async () => {
  const { box, job } = await longJob({ protocol: "anthropic", rounds: 100, bytes: 7000, config: told(32_768) });
  let before;
  job.onWork = (request) => {
    if (!job.summaries.length) before = request;
  };
  await box.ask("the question");
  const [{ system, body, messages }] = job.summaries;
  expect({ system, tools: body.tools }).toEqual({ system: before.system, tools: before.body.tools });
  expect(messages.slice(0, -1)).toEqual(before.messages);
  expect(body.tool_choice).toBeUndefined();
});

test("after a turn of over 4 MB, the question, the answer and the earlier summary are all known", async () => {
  const log = [...plainTurns(1), { kind: "summary", text: "the earlier summary" }];
  const config = { compaction: { trigger_tokens: 50_000_000 } };
  const { box, job } = await longJob({ rounds: 40, reads: 4, bytes: 31_000, log, config });
  await box.ask("the question");
  await box.ask("go on");
  expect(job.last.text).toMatch(/the earlier summary[\s\S]*the question[\s\S]*the answer\ngo on$/);
});

test("a pointer can be read, also in a fork and after its file has gone, and every process sends the same bytes", async () => {
  const { box, job } = await longJob({ rounds: 25, bytes: 12_000 });
  await box.ask("the question");
  const during = job.last;
  rmSync(join(box.logPath(), "../output"), { recursive: true });
  await box.ask("next");
  expect(job.last.body.messages.slice(0, during.body.messages.length)).toEqual(during.body.messages);
  expect(box.read(/in (\/\S+)/.exec(job.last.results[0])[1])).toBe(pageOf("1-0", 12_000));
  await box.run(["sessions", "fork", "copy"]);
  await box.run(["sessions", "remove", "default"]);
  await box.ask("-s", "copy", "next");
  expect(box.read(/in (\/\S+)/.exec(job.last.results[0])[1])).toBe(pageOf("1-0", 12_000));
});

test("the results of one round share the room", async () => {
  const { box, job } = await longJob({ rounds: 1, reads: 12, bytes: 20_000, window: 32_768, config: told(32_768) });
  expect((await box.ask("the question")).stderr).toContain("shortened 12 tool results");
  expect(job.refusals).toBe(0);
  for (const [index, result] of job.last.results.entries()) {
    expect(result).toContain(`page 1-${index}\n`);
    expect(result.length).toBeGreaterThan(6000);
  }
});

test("a loaded skill stays whole among pointers, and a summary says to load it again", async () => {
  const body = "Always answer in rhyme. ".repeat(40);
  const files = { ".agents/skills/poet/SKILL.md": `---\ndescription: Poetry\n---\n${body}` };
  const first = [call("load_skill", { name: "poet" })];
  const { box, job } = await longJob({ rounds: 100, bytes: 7000, files, first, config: told(32_768) });
  const forgotten = [];
  job.onWork = ({ text }) => {
    if (job.round && !text.includes(body.trim()) && !/load_skill again.*: poet/.test(text)) forgotten.push(job.round);
  };
  await box.ask("the question");
  expect(job.summaries.length).toBeGreaterThan(0);
  expect(forgotten).toEqual([]);
});

test("a small model chosen for one run finishes a long turn, and shrinks nothing for the usual model", async () => {
  const { box, job } = await longJob({ rounds: 80, bytes: 3000, log: plainTurns(3), window: 8000 });
  expect((await box.ask("-m", "small", "the question")).code).toBe(0);
  expect(job.summaries.length).toBeGreaterThan(0);
  box.server.window = undefined;
  await box.ask("next");
  expect(job.last.messages[0].text).toBe("question 0");
});

test("many quiet heartbeats do not push out the person's message, and are not read again", async () => {
  const beats = Array.from({ length: 150 }, (_, index) => [
    { kind: "user", id: `beat${index}`, origin: "heartbeat", text: "All well?" },
    { kind: "tool_call", id: "c", name: "read_file", arguments: "{}" },
    { kind: "tool_result", id: "c", output: pageOf(index, 31_000) },
    { kind: "assistant", text: "HEARTBEAT_OK" },
    { kind: "exclude", turn: `beat${index}`, reason: "quiet" },
  ]).flat();
  const box = await sandbox({ log: [...plainTurns(1), ...beats] });
  await box.ask("one");
  const [gap] = JSON.parse(box.read(skipPath(box)))["custom/m"].gaps;
  expect(gap.to - gap.from).toBeGreaterThan(4_000_000);
  await box.ask("two");
  expect(box.requests[1].text).toMatch(/^question 0\nanswer 0 .*\none\nok\ntwo$/);
});

test("the latest summary is found however far back it lies, but not behind a fresh start", async () => {
  const summary = { kind: "summary", text: "the old summary" };
  for (const [markers, isShown] of [
    [[summary], true],
    [[summary, { kind: "new" }], false],
  ]) {
    const box = await sandbox({
      log: [...plainTurns(1), ...markers, ...plainTurns(900, 8000)],
      config: { compaction: false },
    });
    await box.ask("one");
    await box.ask("two");
    expect(box.requests.map(({ text }) => text.includes("the old summary"))).toEqual([isShown, isShown]);
  }
});

test("--dry-run makes no files for its pointers", async () => {
  const reads = Array.from({ length: 40 }, (_, index) => [
    { kind: "tool_call", id: `c${index}`, name: "read_file", arguments: "{}" },
    { kind: "tool_result", id: `c${index}`, output: pageOf(index, 12_000) },
  ]).flat();
  const box = await sandbox({ log: [{ kind: "user", text: "read" }, ...reads, { kind: "assistant", text: "done" }] });
  expect((await box.ask("--dry-run", "next")).stdout).toContain("removed here");
  expect(readdirSync(join(box.logPath(), ".."))).toEqual(["history.jsonl"]);
});

test("a huge piped input does not make a step due in every round", async () => {
  const { box, job } = await longJob({ rounds: 100, bytes: 7000, config: told(200_000) });
  const { stderr } = await box.run(["ask", "the question"], { input: "a line of input\n".repeat(20_000) });
  expect(job.summaries.length).toBeLessThanOrEqual(2);
  expect(stderr.match(/Made room/g)).toHaveLength(1);
});

test("no summary is asked for under the schema of the answer", async () => {
  const files = { "schema.json": '{"type":"string"}' };
  const { box, job } = await longJob({ rounds: 100, bytes: 7000, files, config: told(32_768) });
  await box.ask("--schema", "schema.json", "the question");
  expect(job.summaries.length).toBeGreaterThan(0);
  expect(job.summaries.filter(({ system }) => system.includes("JSON"))).toEqual([]);
});
