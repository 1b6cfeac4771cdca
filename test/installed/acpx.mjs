// acpx.mjs AGENT ACPX: the installed `agent acp`, driven by acpx, a client of the protocol that others wrote.
import assert from "node:assert/strict";
import { call } from "../support/fake-server.js";
import { createSandbox, parseLines } from "../support/sandbox.js";

const [agent, acpx] = process.argv.slice(2);
const box = await createSandbox({ files: { "a.txt": "The word is pelican.\n" } });

async function output(program, ...args) {
  const { code, stdout, stderr } = await box.run(args, { command: [program] });
  assert.equal(code, 0, `${args.join(" ")}\n${stdout}\n${stderr}`);
  return stdout;
}

// Without --agent, acpx downloads an agent of its own. Without --ttl, it keeps ours running for five minutes.
const OPTIONS = ["--agent", `"${agent}" acp`, "--ttl", "20", "--timeout", "60", "--format", "json", "--approve-all"];
const client = async (...args) => parseLines(await output(acpx, ...OPTIONS, ...args));

const updates = (messages) => messages.flatMap(({ params }) => params?.update ?? []);
const answer = (messages) =>
  updates(messages)
    .filter(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk")
    .map(({ content }) => content.text)
    .join("");

async function approvedEdit() {
  box.server.script = [
    call("read_file", { path: "a.txt" }),
    call("edit_file", { path: "a.txt", old: "pelican", new: "heron" }),
    "I changed the word.",
  ];
  const messages = await client("exec", "Change the word.");
  assert.equal(messages.filter(({ method }) => method === "session/request_permission").length, 1);
  assert.equal(box.read("a.txt"), "The word is heron.\n");
  const diff = updates(messages)
    .flatMap(({ content }) => content ?? [])
    .find(({ type }) => type === "diff");
  assert.equal(diff?.path, box.path("a.txt"));
  assert.match(diff.oldText, /pelican/);
  assert.match(diff.newText, /heron/);
  assert.equal(answer(messages), "I changed the word.");
  assert.equal(messages.at(-1).result?.stopReason, "end_turn");
  console.log("acpx approved an edit, and was shown its diff");
}

async function lastingSession() {
  const turns = [
    ["My locker code is 7391.", "I will remember it."],
    ["What is my locker code?", "It is the one you gave me."],
  ];
  box.server.script = turns.map(([, reply]) => reply);
  const [{ acpxSessionId }] = await client("sessions", "new");
  for (const [prompt, reply] of turns) assert.equal(answer(await client("prompt", prompt)), reply);
  assert.match(box.requests.at(-1).text, /7391/);
  await client("sessions", "close");

  const history = await output(agent, "history", "-s", acpxSessionId);
  for (const text of turns.flat()) assert(history.includes(text), `agent history lacks "${text}":\n${history}`);
  console.log("two prompts from acpx share a session, which agent history shows");
}

try {
  await approvedEdit();
  await lastingSession();
  assert.deepEqual(box.server.refused, []);
} finally {
  box.close();
}
