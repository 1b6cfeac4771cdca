// Eight writers share one log while signals hit them at random moments. The seed fixes the choices,
// though not the timing.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createSandbox } from "../support/sandbox.js";
import { checkTurnsAreWhole, ofKind, repeated, TOKEN, wholeLines } from "./log-checks.js";
import { seeded } from "./random.js";

const WRITERS = 8;

/** Two commands that leave a trace, a read, and then an answer. All carry the token of the turn. */
function model({ last, text, tools }, random) {
  if (!tools.length) return "a summary";
  const token = text.match(TOKEN).at(-1);
  if (last.role === "tool") return { text: `answer ${token} ${"word ".repeat(random(200))}`, delay: random(10) };
  const commands = ["a", "b"].map((part) => ({ name: "shell", args: { command: `echo ${token}${part} >> runs` } }));
  return { calls: [...commands, { name: "search_files", args: { glob: token } }], delay: random(10) };
}

/** Runs the storm until `kills` signals have been sent, checks every promise, and gives the counts. */
export async function storm({ kills, seed }) {
  const random = seeded(seed);
  const box = await createSandbox({
    keeps: false,
    window: 12_000,
    files: { runs: "" },
    script: (request) => model(request, random),
  });
  const live = new Set();
  const ended = [];
  const sent = { SIGKILL: 0, SIGINT: 0, SIGSTOP: 0 };
  let started = 0;
  let isOver = false;

  async function write() {
    while (!isOver) {
      const token = `ask-${++started}`;
      const { child, done } = box.start(["ask", "-y", "-q", token]);
      live.add(child);
      ended.push({ token, ...(await done) });
      live.delete(child);
    }
  }

  /** Most signals go to the holder of the lock, where they can do the most harm. */
  function victim() {
    const children = [...live];
    try {
      const pid = Number.parseInt(readdirSync(`${box.logPath()}.lock`)[0], 10);
      if (random(4)) return children.find((child) => child.pid === pid);
    } catch {}
    return children[random(children.length || 1)];
  }

  async function strike() {
    for (let count = 0; count < kills; ) {
      await sleep(random(160));
      const child = victim();
      const signal = ["SIGKILL", "SIGKILL", "SIGINT", "SIGSTOP"][random(4)];
      if (!child?.kill(signal)) continue;
      count++;
      sent[signal]++;
      if (signal === "SIGSTOP") await sleep(random(300)).then(() => child.kill(random(3) ? "SIGCONT" : "SIGKILL"));
    }
    isOver = true;
  }

  try {
    await Promise.all([strike(), ...Array.from({ length: WRITERS }, write)]);
    assert.equal((await box.ask("-y", "ask-0")).code, 0, "the turn after the storm failed");
    return { ...sent, ...check(box, ended) };
  } finally {
    box.close();
  }
}

function check(box, ended) {
  const entries = wholeLines(box.read(box.logPath()));
  const of = (kind) => ofKind(entries, kind);
  assert.deepEqual(box.server.refused, [], "the strict server refused a request");
  assert.deepEqual(
    ended.filter(({ code, signal }) => !signal && code !== 0 && code !== 130),
    [],
    "a writer failed",
  );

  const answers = new Set(of("assistant").map(({ text }) => text.trim()));
  const printed = ended.filter(({ stdout }) => stdout);
  for (const { token, stdout } of printed)
    assert.ok(stdout.includes(`${token} `) || stdout.trim().endsWith(token), `${token} printed another's answer`);
  for (const { token, stdout } of printed)
    assert.ok(answers.has(stdout.trim()), `the answer of ${token} is not in the log`);

  checkTurnsAreWhole(entries);

  const runs = box.read("runs").split("\n").filter(Boolean);
  const begun = new Set(of("tool_start").map(({ id }) => id));
  const recorded = new Set(
    of("tool_call").flatMap((entry) => (begun.has(entry.id) ? /echo (\S+)/.exec(entry.arguments)[1] : [])),
  );
  assert.deepEqual(repeated(runs), [], "a call ran twice");
  assert.deepEqual(
    runs.filter((run) => !recorded.has(run)),
    [],
    "a call ran without a record",
  );
  const cutShort = of("tool_result").filter(({ status }) => status).length;
  return {
    asks: ended.length,
    answers: printed.length,
    commands: runs.length,
    cutShort,
    summaries: of("summary").length,
  };
}
