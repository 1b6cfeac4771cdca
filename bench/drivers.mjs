// The four ways to use the agent, behind one shape. `ask` and `run` resolve when the answer or report has arrived.
// A driver lacks `run` or `steer` where its interface does.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { createAgent } from "../bin/library.mjs";
import { jsonLines } from "../test/support/sandbox.js";
import { openTerminal } from "../test/support/terminal.js";

/** The answer with which every scripted turn ends. */
export const ANSWER = "Finished.";

const PATIENCE_MS = 120_000;
/** A match may be split between two reads, so this much of the last one is kept. */
const OVERLAP = 200;

/** Resolves when the terminal next receives output that matches. If none comes, it fails with what came last. */
export const nextOutput = (terminal, pattern) =>
  new Promise((resolve, reject) => {
    let recent = "";
    const fail = () => reject(new Error(`The chat never showed ${pattern}. It ended with ${JSON.stringify(recent)}.`));
    const timer = setTimeout(fail, PATIENCE_MS);
    const listener = terminal.child.onData((data) => {
      recent = recent.slice(-OVERLAP) + data;
      if (!pattern.test(recent)) return;
      clearTimeout(timer);
      listener.dispose();
      resolve();
    });
  });

/** Starts `agent acp` and waits until it has answered `initialize`. */
export async function connectEditor(box) {
  const run = box.start(["acp"], { input: true });
  const lines = createInterface({ input: run.child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  async function request(method, params) {
    run.child.stdin.write(jsonLines([{ jsonrpc: "2.0", id: ++id, method, params }]));
    for (;;) {
      const { done, value } = await lines.next();
      assert(!done, `agent acp ended before it answered ${method}: ${run.stderr}`);
      const message = JSON.parse(value);
      assert.equal(message.error, undefined, value);
      if (message.result) return message.result;
    }
  }
  function close() {
    run.child.stdin.end();
    return run.done;
  }
  await request("initialize", { protocolVersion: 1, clientCapabilities: {} });
  return { request, close };
}

const command = (box) => ({
  ask: box.job(["ask", "Go."]),
  run: ({ name }) => box.job([name])(),
  steer: (text) => box.job(["steer", text])(),
  close() {},
});

async function chat(box) {
  const terminal = openTerminal(box, [], { columns: 120, rows: 40 });
  await nextOutput(terminal, /tokens/);
  // As a paste, so that the time is not that of the completion menu.
  const enter = (text) => terminal.child.write(`\x1b[200~${text}\x1b[201~\r`);
  function send(text, pattern) {
    enter(text);
    return nextOutput(terminal, pattern);
  }
  return {
    ask: () => send("Go.", new RegExp(ANSWER)),
    run: ({ name, shows }) => send(`/${name}`, shows),
    steer: enter,
    close() {
      terminal.child.write("\x04");
      return terminal.exited;
    },
  };
}

async function library(box) {
  const agent = await createAgent({ env: box.env, folder: box.work });
  return {
    ask: async () => assert.equal((await agent.ask("Go.")).text, ANSWER),
    steer: agent.steer,
    close: agent.close,
  };
}

async function editor(box) {
  const { request, close } = await connectEditor(box);
  const { sessionId } = await request("session/new", { cwd: box.work, mcpServers: [] });
  async function send(text) {
    const { stopReason } = await request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    assert.equal(stopReason, "end_turn");
  }
  return { ask: () => send("Go."), run: ({ name }) => send(`/${name}`), close };
}

export const DRIVERS = { Command: command, Chat: chat, Library: library, ACP: editor };
