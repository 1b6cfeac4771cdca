// Runs long turns, and kills most of them at a chosen moment.
import assert from "node:assert/strict";
import { readdirSync, watch } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { wholeLines } from "../log-checks.js";
import { TRACES } from "./files.js";
import { isForSummary, nextReply, SUMMARY } from "./model.js";

/** For each phase: the moment at which a kill is aimed, how many such moments may pass, and the longest delay in ms. */
const AIMS = {
  "before the turn": ["spawn", 1, 300],
  "model request": ["request", 12, 5],
  "summary request": ["summary", 1, 5],
  "snapshot before a command": ["shell", 6, 0],
  command: ["start", 6, 10],
  "snapshot after a command": ["end", 6, 3],
  "file edit": ["edit", 4, 3],
  "a background command ran": ["request", 12, 40],
  "a steering message waited": ["steered", 1, 0],
  "after a summary": ["summarised", 1, 20],
  "after the answer": ["answer", 1, 4],
};

export function openTurns(box, random, tally) {
  const asks = [];
  /** By token. */
  const live = new Map();

  box.server.script = (request) => {
    // Each process has a key of its own, which tells whose request this is.
    const ask = asks[Number(/\d+$/.exec(request.headers.authorization))];
    const kind = isForSummary(request) ? "summary" : "request";
    const reply = kind === "summary" ? { text: SUMMARY } : nextReply(ask, random);
    ask.waitsFor = kind === "summary" ? "summary request" : "model request";
    if (kind === "request") for (const text of request.text.match(/steer-\d+/g) ?? []) ask.heard.add(text);
    ask.reach(kind);
    return new Promise((send) => setTimeout(send, random(8))).then(() => {
      ask.waitsFor = undefined;
      ask.reach(kind === "summary" ? "summarised" : !reply.calls && "answer");
      return reply;
    });
  };
  const watcher = watch(box.path(TRACES), (change, name) => {
    const [, token, moment] = /^(.*)_\d+\.(\w+)$/.exec(name) ?? [];
    if (change === "rename") live.get(token)?.reach(moment);
  });

  function chooseAim() {
    const names = Object.keys(AIMS);
    const missed = tally.missed().filter((name) => name in AIMS);
    const choices = missed.length ? missed : names;
    const [moment, most, longestDelay] = AIMS[choices[random(choices.length)]];
    return { moment, toPass: random(most), delay: random(longestDelay + 1) };
  }

  /** Runs one turn. Unless it is killed, it must succeed. */
  async function run(session, { isSpared = false, rounds = 6 + random(14) } = {}) {
    const token = `ask-${asks.length}`;
    const aim = isSpared ? {} : chooseAim();
    const ask = { token, session, roundsLeft: rounds, calls: 0, heard: new Set(), approvesAll: !random(4) };
    const flags = ["--json", "--session", session, ...(ask.approvesAll ? ["--yes"] : [])];
    const { child, done } = box.start(["ask", ...flags, token], {
      env: { AGENT_API_KEY: `sk-made-up-key-${asks.length}` },
    });
    let scene;
    const kill = () => {
      if (live.has(token)) scene = killAndLook(box, ask, child);
    };
    ask.reach = (moment) => {
      if (moment === aim.moment && aim.toPass-- === 0) aim.delay ? setTimeout(kill, aim.delay) : kill();
    };
    asks.push(ask);
    live.set(token, ask);
    ask.reach("spawn");
    createInterface({ input: child.stdout }).on("line", (line) => {
      const [{ type, name } = {}] = wholeLines(line);
      if (type === "tool_call") ask.reach(name === "shell" ? name : "edit");
    });
    const { code, signal, stdout, stderr } = await done;
    live.delete(token);
    ask.events = wholeLines(stdout);
    if (signal === "SIGKILL" && scene) tally.count(phaseOf(ask.events, scene), ...circumstancesOf(ask.events, scene));
    else assert.equal(code, 0, `${token} failed: ${stderr}`);
  }

  /** Says that a message for the turn that runs in a session was accepted. */
  function steered(session) {
    for (const ask of live.values()) if (ask.session === session && ask.calls) ask.reach("steered");
  }

  return { asks, run, steered, close: () => watcher.close() };
}

/** What only the moment of the kill can show, as the next turn tidies up. */
function killAndLook(box, { session, waitsFor }, child) {
  const traces = new Set(readdirSync(box.path(TRACES)));
  child.kill("SIGKILL");
  const folder = dirname(box.logPath(session));
  const namesIn = (name) => {
    try {
      return readdirSync(`${folder}/${name}`);
    } catch {
      return [];
    }
  };
  const mailbox = namesIn(".").find((name) => name.startsWith(`steering.${child.pid}-`));
  return {
    waitsFor,
    traces,
    hasSnapshot: namesIn("running").some((name) => name.endsWith(".json")),
    hasMessage: mailbox && namesIn(mailbox).length,
  };
}

function phaseOf(events, { waitsFor, traces, hasSnapshot }) {
  if (waitsFor) return waitsFor;
  if (!events.some(({ type }) => type === "turn_start")) return "before the turn";
  const last = events.findLast(({ type }) => type !== "tool_progress" && type !== "notice");
  if (last.type !== "tool_call") return "elsewhere in a turn";
  if (last.name !== "shell") return "file edit";
  if (traces.has(`${last.id}.end`)) return "snapshot after a command";
  if (traces.has(`${last.id}.start`)) return "command";
  return hasSnapshot ? "start of a command" : "snapshot before a command";
}

function circumstancesOf(events, { traces, hasMessage }) {
  const ranOn = events.some(({ id, arguments: args }) => args?.includes("sleep 600") && traces.has(`${id}.start`));
  const hasEnded = events.some(({ type }) => type === "result");
  return [ranOn && !hasEnded && "a background command ran", hasMessage && "a steering message waited"];
}
