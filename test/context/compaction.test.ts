import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { jsonLines, parseLines, plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { PROTOCOLS } from "../support/wire.js";

const isSummaryRequest = ({ tools }) => !tools.length;
const config = { compaction: { trigger_tokens: 4000, keep_tokens: 1000 } };
const summariser = () => {
  let made = 0;
  return (request) => (isSummaryRequest(request) ? `summary ${++made}` : "ok");
};

test.each(PROTOCOLS)("%s: older turns become one summary, which is carried forward", async (protocol) => {
  const box = await sandbox({ protocol, config, log: plainTurns(40, 400), script: summariser() });
  const { usage } = parseLines((await box.ask("--json", "first")).stdout).at(-1);
  const [asked, sent] = box.requests;
  expect(asked.text).toContain("user: question 0\nassistant: answer 0");
  expect(sent.text).toMatch(/^\[A summary.*search_history.*\nsummary 1\n[\s\S]*question 39[\s\S]*first$/);
  expect([sent.text.includes("question 20"), usage.input]).toEqual([false, asked.tokens + sent.tokens]);
  await box.ask("second");
  expect(box.requests[2].messages.slice(0, 5)).toEqual(sent.messages.slice(0, 5));
  appendFileSync(box.logPath(), jsonLines(plainTurns(40, 400)));
  await box.ask("third");
  expect(box.requests[3].text).toMatch(/<previous_summary>\nsummary 1\n[\s\S]*user: first/);
  expect(box.requests[4].text).not.toContain("summary 1");
});

test("on a huge history and a small window that nobody named, the requests stay few and small", async () => {
  const box = await sandbox({ window: 4000, log: plainTurns(3000, 1000), script: summariser() });
  expect((await box.ask("hi")).code).toBe(0);
  expect(box.requests.filter(isSummaryRequest).length).toBeLessThanOrEqual(4);
  expect(box.requests.length).toBeLessThanOrEqual(6);
  expect(box.requests.at(-1).text).toContain("summary 3");
  await box.ask("again");
  expect(box.requests.at(-1).text).toContain("summary 3");
});

test("when the summary fails, the turn goes on by trimming", async () => {
  const box = await sandbox({
    config,
    window: 5000,
    log: plainTurns(60, 400),
    script: (request) => (isSummaryRequest(request) ? { status: 400, body: {} } : "ok"),
  });
  expect(await box.ask("hi")).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/could not be summarised[\s\S]*left out/),
  });
  expect(box.kinds()).not.toContain("summary");
});

test("70% of a known window triggers it, but not the window of a model chosen for one run", async () => {
  const box = await sandbox({ log: plainTurns(40, 400), script: summariser() });
  box.configure({ providers: { custom: { context_tokens: 6000 } } });
  await box.ask("-m", "small", "hi");
  expect(box.kinds()).not.toContain("summary");
  await box.ask("hi");
  expect(box.kinds()).toContain("summary");
});

test("agent compact summarises now, and undoing the turn that compacted keeps its summary", async () => {
  const box = await sandbox({ log: plainTurns(3), script: summariser() });
  expect((await box.run(["compact"])).stdout).toContain("Summarised 2 turns");
  await box.ask("hi");
  expect(box.requests[1].text).toMatch(/summary 1\n.*\n\nquestion 2\n/);
  await box.run(["undo"]);
  await box.run(["undo"]);
  await box.ask("last");
  expect(box.requests.at(-1).text).toMatch(/summary 1\n.*\n\nlast$/);
});

test("undoing a turn that a summary covers takes the summary back, and the one before holds again", async () => {
  const box = await sandbox({ log: plainTurns(2), script: summariser() });
  await box.run(["compact"]);
  for (const prompt of ["two", "three"]) await box.ask(prompt);
  await box.run(["compact"]);
  await box.run(["undo"]);
  expect((await box.run(["undo"])).stdout).toContain('Undid "two"');
  await box.ask("last");
  expect(box.requests.at(-1).text).toMatch(/summary 1\n.*\n\nquestion 1\nanswer 1 .*\nlast$/);
});

test("turns that were trimmed go into the next summary, which one large message cannot lose", async () => {
  const box = await sandbox({
    window: 6000,
    log: plainTurns(60, 400),
    script: (request) => (isSummaryRequest(request) ? "FACT ".repeat(600) : "ok"),
  });
  await box.ask("trims");
  await box.run(["compact"]);
  expect(box.requests.filter(isSummaryRequest)[0].text).toContain("user: question 0\n");
  expect((await box.ask("x".repeat(18_000))).stderr).toContain("without the summary");
  await box.ask("small");
  expect(box.requests.at(-1).text).toContain("FACT");
});

test("the summariser reads long messages whole, and the person's words before any answer", async () => {
  const long = { kind: "user", text: `${"word ".repeat(3000)}NEVER TOUCH PROD${" word".repeat(3000)}` };
  const providers = { custom: { context_tokens: 32_768 } };
  const box = await sandbox({ log: [long, ...plainTurns(3000, 1000)], config: { providers }, script: summariser() });
  await box.ask("hi");
  const read = box.requests
    .filter(isSummaryRequest)
    .map(({ text }) => text)
    .join();
  expect(read).toContain("NEVER TOUCH PROD");
  expect(read).toContain("user: question 0\n");
});

test.each([{ status: 400, body: {} }, "I'm sorry, I can't help with that."])(
  "a summary that fails hides nothing that fits, and the next turn tries again (%o)",
  async (reply) => {
    const box = await sandbox({ config, log: plainTurns(40, 400), script: [reply, "ok", "the gist"] });
    expect((await box.ask("one")).stderr).toContain("could not be summarised");
    expect(box.requests[1].messages[0].text).toBe("question 0");
    await box.ask("two");
    expect(box.requests.at(-1).text).toContain("the gist");
  },
);
