// Writes a sample of stored state with a built release. Run it once for each new format version:
//   node test/upgrade/write-sample.js PATH/bin/agent.cjs test/fixtures/state-N
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "../support/fake-server.js";
import { createSandbox, jsonLines, KEY, parseLines, ROOT, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { copySample, makeRepository, placeOf, SAMPLE_PLACE } from "./sample.js";

const [bin, target] = process.argv.slice(2).map((path) => resolve(path));
const command = [process.execPath, bin];
const CONFIG = `# The person's own comment.
limits: { tool_output_bytes: 2000 }
providers:
  custom:
    prices: { m: { input: 2, cached: 0.2, output: 10 } }
agents: { name_prefix: worker_ }
followups: { max_delay: 24h }
delivery:
  command: test -e ready && cat >> mail
`;
const PNG = Buffer.from("\x89PNG\r\n\x1a\na picture", "latin1");
const box = await createSandbox({
  config: CONFIG,
  files: {
    "a.txt": "one\n",
    "b.txt": "one\n",
    "c.txt": "one\n",
    "docs/d.txt": "one\n",
    "../plain/p.txt": "one\n",
    "../plain/dot.png": PNG,
    "../plain/worker.yaml": "name: worker\nsystem_prompt: You work.\ntools: [memory, edit_file]\n",
    "../plain/other.yaml": "system_prompt: From the other config.\n",
  },
});
const plain = box.path("../plain");
const edit = (path, old = "one", fresh = "two") => call("edit_file", { path, old, new: fresh });
const shell = (line) => call("shell", { command: line });
const remember = (block, text) => call("memory", { action: "add", block, text });

/** Runs the release while the model gives these replies, and throws unless all goes as planned. */
async function agent(args, script = [], { code = 0, ...options } = {}) {
  box.server.script = script;
  const run = await box.run(args, { command, ...options });
  if (run.code !== code || (Array.isArray(script) && script.length))
    throw new Error(`agent ${args.join(" ")} exited with ${run.code}:\n${run.stdout}${run.stderr}`);
  return run.stdout;
}

/** Kills the release once a command of the model's has made the file `started`. */
async function killedDuring(args, line, meanwhile = () => {}) {
  box.server.script = [shell(`${line}; touch ../started; sleep 60`)];
  const run = box.start(args, { command });
  await until(() => box.exists("../started"));
  await meanwhile();
  run.child.kill("SIGKILL");
  await run.done;
  rmSync(box.path("../started"));
}

async function conversations() {
  await agent(["ask", "-s", "default", "The locker code is 7391."], [remember("user", "Likes tea."), "Noted."]);
  await agent(["ask", "-s", "default", "--memory", "ops", "Note the host."], [remember("memory", "db1"), "Noted."]);
  await agent(["ask", "-f", "dot.png", "What is this?"], [{ text: "A dot.", cached: 100 }], { cwd: plain });
  for (const protocol of ["responses", "anthropic"]) {
    const script = [call("read_file", { path: "a.txt" }, { text: "Looking.", reasoning: "first" }), "It says one."];
    await agent(["ask", "-s", protocol, "Read a.txt."], script, { env: { AGENT_PROTOCOL: protocol } });
  }
  await agent(["ask", "-s", "fresh", "Before the fresh start."], ["Yes."]);
  await agent(["new", "-s", "fresh"]);
  for (const word of ["first", "second", "third"]) await agent(["ask", "-s", "fresh", `The ${word}.`], ["Yes."]);
  await agent(["compact", "-s", "fresh"], ["The user counted."]);

  await agent(["ask", "-s", "long", "-y", "Count."], [shell("seq 1000; echo midpoint; seq 1000"), "Counted."]);
  await agent(["sessions", "fork", "copy", "-s", "long"]);
}

async function edits() {
  const create = call("write_file", { path: "new/n.txt", content: "new\n" });
  await agent(["ask", "-s", "edits", "-y", "Edit."], [edit("a.txt"), create, "Edited."]);
  await agent(["ask", "-s", "edits", "-y", "Edit again."], [edit("a.txt", "two", "three"), "Edited."]);
  await agent(["ask", "-s", "edits", "-y", "Undone."], [edit("a.txt", "three", "four"), "Edited."]);
  await agent(["undo", "-s", "edits"]);
  await agent(["ask", "-s", "outside", "-y", "Edit."], [edit("p.txt"), "Edited."], { cwd: plain });
}

async function subAgents() {
  for (const _ of [1, 2]) await agent(["agents", "spawn", "-s", "team", "../plain/worker.yaml"]);
  await agent(["agents", "remove", "-s", "team", "worker_002"]);
  const send = call("send_agent_message", { id: "worker_001", text: "Edit b.txt." });
  const script = [send, remember("memory", "I edit files."), edit("b.txt"), "I did.", "It did."];
  await agent(["ask", "-s", "team", "-y", "Delegate."], script);
}

async function pauses() {
  const calls = [call("write_file", { path: "c.txt", content: "whole\n" }), shell("cat c.txt")];
  const script = [call("read_file", { path: "c.txt" }), { calls: calls.flatMap((each) => each.calls) }];
  const flags = ["--config", "../plain/other.yaml", "--system", "Be terse.", "-t", "low"];
  await agent(["ask", "-s", "paused", ...flags, "Rewrite c.txt."], script, { code: 3 });
}

async function mishaps() {
  box.write(box.logPath("mishaps"), "a damaged line\n");
  await agent(["ask", "-s", "mishaps", "--max-steps", "1", "Ask."], [shell("echo yes")], { code: 3 });
  await agent(["approve", "-s", "mishaps"], ["Out of steps."], { code: 4 });
  await killedDuring(["ask", "-s", "crashed", "-y", "Run it."], "echo ran >> ../plain/runs");
  box.write(box.logPath("crashed"), `${box.read(box.logPath("crashed"))}{"kind":"tool_result","id":"to`);
}

async function chooseAlways(terminal) {
  // A question ignores keys that come too soon to be an answer.
  await sleep(1500);
  const numbers = terminal.text().match(/\d(?=\. Always)/g);
  await terminal.type(numbers.at(-1), "\r");
  await sleep(1500);
  if (terminal.text().includes("Enter saves")) await terminal.type("\r");
}

/** Says "always" to a command and to an edit, and runs a command of the person's own. */
async function chat() {
  box.server.script = [shell("echo always"), edit("docs/d.txt"), "Both done."];
  const terminal = openTerminal(box, ["-s", "chat", "--config", "../plain/other.yaml"], { command, rows: 60 });
  await terminal.sees("custom/m");
  await terminal.type("Do both.", "\r");
  for (const wanted of ["echo always", "d.txt"]) {
    await terminal.sees(new RegExp(`${wanted}[^]*[Aa]lways`));
    await chooseAlways(terminal);
  }
  await terminal.sees("Both done.");
  await terminal.type("!echo by-$((1+1))", "\r");
  await terminal.sees("by-2");
  await terminal.type("/quit", "\r");
  await terminal.exited;
}

async function background() {
  const add = (session, ...args) => agent(["jobs", "add", "-s", session, ...args]);
  await add("answered", "Report.");
  await agent(["watch", "--once"], ["An old report."]);
  await agent(["inbox"]);
  await add("asking", "Ask first.");
  await agent(["watch", "--once"], [shell("echo asked")]);
  await add("retried", "Try hard.");
  const overloaded = { status: 503, body: { error: { message: "Overloaded" } }, headers: { "retry-after": "0" } };
  await agent(["watch", "--once"], ({ results }) => (results.length ? overloaded : remember("memory", "Tried.")));
  box.configure(`${CONFIG}heartbeat: { every: 3650d, prompt: All well? }\n`);
  await agent(["watch", "--once", "-s", "heartbeat"], ["HEARTBEAT_OK"]);
  await add("reading", "--read-only", "--system", "Only look.", "--in", "1h", "Look around.");
  const book = call("schedule_followup", { prompt: "Look again.", delay_minutes: 60 });
  await agent(["ask", "-s", "booking", "Check later."], [book, "Booked."]);
}

async function project() {
  box.write("deep/AGENTS.md", "Deep rule.\n");
  box.write("deep/e.txt", "one\n");
  const script = [remember("project", "Uses tabs."), call("read_file", { path: "deep/e.txt" }), "Read."];
  await agent(["ask", "Look deep."], script);
  await agent(["ask", "-y", "Use the key."], [shell(`: ${KEY}`), "Used."]);

  box.write(".agents/skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\nTidy $ARGUMENTS.\n");
  const terminal = openTerminal(box, [], { command, rows: 60 });
  await terminal.sees("custom/m");
  box.server.script = ["Tidied."];
  await terminal.type("/tidy the desk", "\r");
  await terminal.sees("Tidied.");
  await terminal.type("/quit", "\r");
  await terminal.exited;
}

async function snapshots() {
  for (const name of ["f.txt", "gone.txt", "g.txt", "h.txt"]) box.write(name, `old ${name}\n`);
  const line = "echo new > f.txt; chmod +x f.txt; rm gone.txt";
  await agent(["ask", "-s", "commands", "-y", "Change them."], [shell(line), "Changed."]);
  await agent(["undo", "-s", "commands"]);
  await agent(["redo", "-s", "commands"]);
  await agent(["ask", "-s", "commands", "-y", "Change g."], [shell("echo new > g.txt"), "Changed."]);
  await agent(["undo", "-s", "commands"]);
  const steer = () => agent(["steer", "-s", "killed", "Also do this."]);
  await killedDuring(["ask", "-s", "killed", "-y", "Change h."], "echo new > h.txt", steer);
}

async function steering() {
  const steerFirst = async () => {
    await box.run(["steer", "-s", "steered", "Use French."], { command });
    return call("read_file", { path: "a.txt" });
  };
  await agent(["ask", "-s", "steered", "Read."], [steerFirst, "Voilà."]);
}

/** Turns in a small window, which need every way of making room. */
async function longTurn() {
  const read = (page) => ({ name: "read_file", args: { path: `pages/${page}` } });
  const pages = [..."abcdefghijkl"];
  for (const page of pages) box.write(`pages/${page}`, `Page ${page}. ${"word ".repeat(360)}\n`);
  const replies = [
    call("write_file", { path: "notes.txt", content: "notes\n" }),
    ...pages.map((page) => ({ text: "I read on. ".repeat(50), calls: [read(page)] })),
    "All read.",
  ];
  let summaries = 0;
  box.server.window = 5000;
  await agent(["ask", "-s", "room", "-y", "Read the pages."], ({ body }) =>
    JSON.stringify(body).includes("under these headings") ? `Summary ${++summaries}.` : replies.shift(),
  );
  await agent(["ask", "-s", "shrunk", "Read all at once."], [{ calls: pages.map(read) }, "All read."]);
  box.server.window = undefined;
  rmSync(box.path("pages"), { recursive: true });
}

async function refusedResult() {
  await agent(["ask", "-s", "withheld", "-y", "Say it."], ({ results }) => {
    if (!results.length) return shell("echo un''speakable");
    return results[0].includes("unspeakable") ? { status: 400, body: { error: { message: "No." } } } : "Said.";
  });
}

async function editor() {
  const run = box.start(["acp"], { command, input: true });
  async function request(id, method, params) {
    run.child.stdin.write(jsonLines([{ jsonrpc: "2.0", id, method, params }]));
    return (await until(() => parseLines(run.stdout).find((message) => message.id === id))).result;
  }
  await request(1, "initialize", { protocolVersion: 1 });
  await request(2, "session/load", { sessionId: "steered", cwd: box.work, mcpServers: [] });
  await request(3, "session/set_config_option", { sessionId: "steered", configId: "mode", value: "read" });
  run.child.stdin.end();
  await run.done;
}

async function hints() {
  box.write("../plain/server.mjs", readFileSync(join(ROOT, "test/support/mcp-server.js")));
  box.write("../plain/tools.json", JSON.stringify({ tools: [{ name: "echo", inputSchema: { type: "object" } }] }));
  box.write("../plain/mcp.yaml", "mcp_servers: { s: { command: [node, server.mjs, tools.json] } }\n");
  const refusal = { status: 400, body: { error: { message: "Unsupported parameter: reasoning_effort" } } };
  await agent(["ask", "-s", "hints", "--config", "../plain/mcp.yaml", "-t", "low", "Hello."], [refusal, "Hello."]);
  for (const name of ["server.mjs", "tools.json", "tools.json.log", "mcp.yaml"]) rmSync(join(plain, name));
}

/** What the release prints about the state, by the arguments that print it. */
async function reports() {
  const sessions = JSON.parse(await agent(["sessions", "--json"])).flatMap(({ name, bytes }) =>
    bytes < 10_000 ? name : [],
  );
  const lines = ["sessions", "usage", "pending", "jobs", "memory", "memory --memory ops", "agents -s team"];
  const printed = {};
  for (const line of [...lines, ...sessions.map((name) => `history -s ${name}`)])
    printed[line] = JSON.parse(await agent([...line.split(" "), "--json"], [], { cwd: plain }));
  return printed;
}

try {
  makeRepository(box);
  const isFirstRelease = !(await agent(["--help"])).includes("redo");
  const stories = [conversations, edits, subAgents, pauses, mishaps, chat];
  if (!isFirstRelease) stories.push(project, snapshots, steering, longTurn, refusedResult, editor, hints);
  for (const story of stories) await story();
  // This comes last, as a chat would run the jobs and mark the inbox as read.
  await background();
  if (!isFirstRelease)
    await agent(["jobs", "add", "-s", "allowed", "--allow", "shell(echo allowed)", "--in", "1h", "Echo."]);
  writeFileSync(join(box.root, "reports.json"), `${JSON.stringify(await reports())}\n`);
  copySample(box.root, target, await placeOf(box, command), SAMPLE_PLACE);
} finally {
  box.close();
}
