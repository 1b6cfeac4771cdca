// A scratch home, a working folder and a fake server, in which the built command runs with an
// environment made from nothing.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startFakeServer } from "./fake-server.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "bin/agent.cjs");
export const KEY = "sk-made-up-0123456789";

export const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
export const parseLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The entries of `count` plain turns, each with about `size` bytes of answer. */
export const plainTurns = (count, size = 20) =>
  Array.from({ length: count }, (_, index) => [
    { kind: "user", text: `question ${index}` },
    { kind: "assistant", text: `answer ${index} `.padEnd(size, "word "), phase: "final_answer" },
  ]).flat();

/** Resolves with the condition's first true value. */
export async function until(
  condition,
  describe = () => String(condition),
  ms = Number(process.env.PATIENCE_MS ?? 20_000),
) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(15)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Timed out waiting for ${describe()}`);
}

/** False once the process is gone or a zombie. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !(existsSync("/proc") && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")));
  } catch {
    return false;
  }
}

export async function createSandbox({ protocol = "chat", config, files = {}, log, env, ...serverSettings } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "turnlog-")));
  const server = await startFakeServer(serverSettings);
  const children = new Set();
  const box = {
    root,
    server,
    requests: server.requests,
    work: join(root, "work"),
    home: join(root, "agent"),
    env: {
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      HOME: join(root, "home"),
      AGENT_HOME: join(root, "agent"),
      AGENT_BASE_URL: server.url,
      AGENT_API_KEY: KEY,
      AGENT_PROTOCOL: protocol,
      AGENT_MODEL: "custom/m",
      ...env,
    },
    /** Paths start at the working folder. */
    path: (name) => resolve(box.work, name),
    read: (name) => readFileSync(box.path(name), "utf8"),
    exists: (name) => existsSync(box.path(name)),
    write(name, content) {
      mkdirSync(dirname(box.path(name)), { recursive: true });
      writeFileSync(box.path(name), content);
    },
    configure: (value) =>
      box.write("../agent/config.yaml", typeof value === "string" ? value : JSON.stringify(value, null, 1)),
    logPath: (session = "default") => join(box.home, "sessions", session, "history.jsonl"),
    entries: (session) => parseLines(box.read(box.logPath(session))),
    kinds: (session) =>
      box
        .entries(session)
        .map(({ kind }) => kind)
        .filter((kind) => kind !== "usage"),

    /** Starts the command with no terminal. `input: true` leaves stdin open. */
    start(args, { input, env: more, cwd = box.work, command = [process.execPath, BIN] } = {}) {
      const stdio = [input === undefined ? "ignore" : "pipe", "pipe", "pipe"];
      const child = spawn(command[0], [...command.slice(1), ...args], {
        cwd,
        env: { ...box.env, ...more },
        stdio,
        detached: true,
      });
      const run = { child, stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"])
        child[name].setEncoding("utf8").on("data", (text) => (run[name] += text));
      child.stdin?.on("error", () => {});
      if (input !== true) child.stdin?.end(input);
      run.done = new Promise((finish) =>
        child.on("close", (code, signal) => finish({ code, signal, stdout: run.stdout, stderr: run.stderr })),
      );
      box.adopt(child, run.done);
      return run;
    },
    /** Ends the child with the box, also if it was started through a copy of the box. */
    adopt(child, ended) {
      children.add(child);
      ended.then(() => children.delete(child));
    },
    /** Kills the children and waits until they can write no more. */
    async stop() {
      for (const child of children) child.kill("SIGKILL");
      await until(() => ![...children].some(({ pid }) => isRunning(pid)));
    },
    run: (args, options) => box.start(args, options).done,
    ask: (...args) => box.run(["ask", ...args]),
    json: async (...args) => JSON.parse((await box.run([...args, "--json"])).stdout),
    close() {
      for (const child of children) child.kill("SIGKILL");
      server.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  mkdirSync(box.work);
  mkdirSync(box.env.HOME);
  if (config) box.configure(config);
  if (log !== undefined) box.write(box.logPath(), Array.isArray(log) ? jsonLines(log) : log);
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  return box;
}
