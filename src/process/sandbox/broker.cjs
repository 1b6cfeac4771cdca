// Runs inside the sandbox, and starts each command there. It is passed to Node as text, so it needs no file of ours.
// Requests come on stdin and replies go to stdout, as one line of JSON each.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { connect } = require("node:net");
const { signals } = require("node:os").constants;
const { createInterface } = require("node:readline");

// So that `pkill node` spares it.
process.title = "agent-broker";
// By default, this signal opens Node's debugger.
process.on("SIGUSR1", () => {});

// bubblewrap passes on whatever the agent inherited, and an open file or folder leads out of the sandbox.
// Node's own descriptors are the ones that close on exec.
const O_CLOEXEC = 0o2000000;
for (const descriptor of process.platform === "linux" ? fs.readdirSync("/proc/self/fdinfo").map(Number) : []) {
  const path = `/proc/self/fdinfo/${descriptor}`;
  if (descriptor <= 2 || !fs.existsSync(path)) continue;
  const [, flags] = /^flags:\s*(\d+)/m.exec(fs.readFileSync(path, "utf8"));
  if (!(Number.parseInt(flags, 8) & O_CLOEXEC)) fs.closeSync(descriptor);
}

const waiting = new Map();
const reply = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

function start({ id, args, folder, env, pipe }) {
  const fail = ({ code }) => reply({ id, failure: `${code}` });
  let output;
  try {
    output = fs.openSync(pipe, fs.constants.O_WRONLY);
    const child = spawn("/bin/sh", args, { cwd: folder, env, detached: true, stdio: ["pipe", output, "ignore"] });
    child.on("error", fail);
    if (!child.pid) return;
    child.on("exit", (code, killer) => reply({ id, exitCode: code ?? 128 + signals[killer] }));
    waiting.set(id, child.stdin);
    reply({ id, pid: child.pid });
  } catch (error) {
    fail(error);
  } finally {
    if (output !== undefined) fs.closeSync(output);
  }
}

function begin({ id, input }) {
  const stdin = waiting.get(id);
  waiting.delete(id);
  stdin?.on("error", () => {}).end(input);
}

const ACTIONS = {
  read: (path) => fs.promises.readFile(path),
  write: (path) => fs.promises.writeFile(path, "probe"),
  connect: (address) =>
    new Promise((resolve, reject) => {
      const socket = connect(address, () => resolve(socket.destroy())).on("error", reject);
    }),
};

async function probe({ id, trials }) {
  const results = await Promise.allSettled(trials.map(({ action, target }) => ACTIONS[action](target)));
  reply({ id, succeeded: results.map(({ status }) => status === "fulfilled") });
}

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const request = JSON.parse(line);
    ({ start, begin, probe })[request.type](request);
  })
  .on("close", () => process.exit());
