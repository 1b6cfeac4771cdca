import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runCommand, startCommand } from "../../src/process/command.ts";
import { watchChildren } from "../../src/process/reaper.ts";
import { findBubblewrap, linux, linuxRemedy } from "../../src/process/sandbox/linux.ts";
import { seatbeltArgs } from "../../src/process/sandbox/macos.ts";
import { openSandboxes } from "../../src/process/sandbox/sandboxes.ts";
import { hasBubblewrap } from "../support/bubblewrap.js";
import { isRunning, ROOT } from "../support/sandbox.js";

function project(changes = {}, system = undefined) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "confined-")));
  const [home, folder, temporary] = ["home", "home/work", "temporary"].map((name) => join(root, name));
  const put = (name, text = "secret") => {
    const path = join(folder, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
    return path;
  };
  fs.mkdirSync(temporary);
  put("../.ssh/key");
  const [readOnly, hidden] = [[dirname(put(".git/config"))], [put("app/.env"), dirname(put("keys/one"))]];
  const closed = { network: false, unixSockets: false };
  const policy = { folder, temporary, read: [], write: [folder], readOnly, hidden, ...closed, ...changes };
  const env = { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  const sandboxes = openSandboxes(env, system);
  const children = watchChildren();
  onTestFinished(() => {
    sandboxes.close();
    children.close();
    fs.rmSync(root, { recursive: true, force: true });
  });
  async function through(starter, command, more) {
    const sandbox = await sandboxes.get(policy);
    expect(sandbox).not.toHaveProperty("fault");
    const seen = { output: "" };
    const onOutput = (chunk) => {
      seen.output += chunk;
    };
    const options = { folder, env, children, sandbox, onOutput, timeoutMs: 30_000, ...more };
    return Object.assign(seen, await starter(command, options));
  }
  const run = (command, more = {}) => through(runCommand, command, more);
  const start = (command) => through(startCommand, command, {});
  return { root, folder, policy, sandboxes, put, run, start };
}

/** The pids, as we see them, of the processes that have this word among their arguments. */
const processesWith = (word) =>
  spawnSync("ps", ["-A", "-o", "pid=,args="], { encoding: "utf8" })
    .stdout.split("\n")
    .filter((line) => line.endsWith(` sleep ${word}`) && !line.includes(" -c "))
    .map((line) => Number.parseInt(line, 10));
const uniqueSeconds = () => `99.${Math.floor(Math.random() * 1e9)}`;

describe.skipIf(!hasBubblewrap)("in bubblewrap", () => {
  test("output, input and exit codes are as outside", async () => {
    const { run } = project();
    const command = "echo a; echo b > /dev/stderr; cat; exit 7";
    expect(await run(command, { input: "c" })).toMatchObject({ output: "a\nb\nc", exitCode: 7 });
    expect((await run("kill -TERM $$")).exitCode).toBe(143);
    await expect(run(`: ${"x".repeat(300_000)}`)).rejects.toThrow("too long for the system");
    const many = await Promise.all(Array.from({ length: 30 }, (_, index) => run(`printf ${index}`)));
    expect(many.map(({ output }) => Number(output))).toEqual([...many.keys()]);
  });

  test("500 MB of output arrives whole", async () => {
    let bytes = 0;
    await project().run("head -c 500000000 /dev/zero", { onOutput: ({ length }) => (bytes += length) });
    expect(bytes).toBe(500_000_000);
  });

  test("it writes the working and temporary folders, and leaves nothing else there", async () => {
    const { run, folder, policy } = project();
    policy.hidden.push(join(folder, "missing"));
    policy.readOnly.push(join(folder, ".agents"));
    expect((await run('touch made app/made "$TMPDIR/made"')).exitCode).toBe(0);
    expect(fs.readdirSync(folder).sort()).toEqual([".git", "app", "keys", "made"]);
    expect(fs.readdirSync(policy.temporary)).toEqual(["made"]);
    expect((await run("grep CapEff /proc/self/status")).output).toMatch(/\t0+\n/);
  });

  test("what is hidden, read-only or not listed is out of reach", async () => {
    const { run, root, policy, folder } = project();
    fs.writeFileSync(join(root, "other"), "secret");
    policy.read.push(join(folder, "keys/one"), join(folder, ".git"));
    const reads = ["cat app/.env", "cat keys/one", "cat ~/.ssh/key", `cat ${root}/other`, "ls /run"];
    const writes = ["echo > app/.env", "touch keys/new", "touch .git/new", "touch ~/new", "mv app b", "mv .git b"];
    for (const command of [...reads, ...writes]) expect((await run(command)).exitCode, command).not.toBe(0);
    expect((await run("cat .git/config")).output).toBe("secret");
  });

  test("a folder that the policy does not list for writing is only read", async () => {
    const { run } = project({ write: [] });
    expect((await run("cat .git/config app/.env; touch new")).output).toMatch(/^secret.*denied\n.*Read-only/);
  });

  test.each([
    ["unixSockets", (folder) => ({ path: join(folder, "socket") })],
    ["network", () => ({ host: "127.0.0.1", port: 0 })],
  ])("a server outside is reached only with %s", async (name, address) => {
    const { run, folder, policy } = project();
    const server = createServer((socket) => socket.end()).listen(address(folder));
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const target = JSON.stringify({ ...address(folder), port: server.address().port });
    const connect = ["node", "-e", `net.connect(${target})`];
    expect((await run(connect)).output).toMatch(/EPERM|ECONNREFUSED/);
    policy[name] = true;
    expect(await run(connect)).toMatchObject({ exitCode: 0 });
  });

  test("a server left running with & is known, reached by the next command, and stopped", async () => {
    const { run, start } = project();
    const server = await start(
      `node -e 'net.createServer((s) => s.end("hi")).listen(8123, () => console.log("up"))' &`,
    );
    await server.exited;
    const [pid] = await server.survivors();
    await expect.poll(() => server.output, { timeout: 10_000 }).toBe("up\n");
    expect((await run("cat < /dev/tcp/127.0.0.1/8123")).output).toBe("hi");
    expect(isRunning(pid)).toBe(true);
    server.stop();
    await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
  });

  test("a timeout stops one command's whole tree, and closing stops the rest", async () => {
    const { run, sandboxes } = project();
    const [stopped, spared] = [uniqueSeconds(), uniqueSeconds()];
    await run(`setsid sleep ${spared} &`);
    const command = `setsid sleep ${stopped} & timeout 99 sleep ${stopped}; echo late`;
    expect((await run(command, { timeoutMs: 500 })).timedOut).toBe(true);
    await expect.poll(() => processesWith(stopped), { timeout: 10_000 }).toEqual([]);
    expect(processesWith(spared)).toHaveLength(1);
    sandboxes.close();
    await expect.poll(() => processesWith(spared), { timeout: 10_000 }).toEqual([]);
  });

  test.each(["KILL", "STOP"])(
    "after SIG%s to the broker the call fails clearly, and the next works",
    async (signal) => {
      const { run } = project();
      const result = await run(`kill -${signal} $PPID; sleep 99`, { timeoutMs: 2000 });
      expect(result).toMatchObject({ exitCode: 137, output: expect.stringContaining("The sandbox ended because") });
      expect((await run("echo again")).output).toBe("again\n");
    },
  );

  test.each(["replaced", "new"])("a %s secret is hidden, and running commands say why they ended", async (kind) => {
    const { run, start, put, policy, folder } = project();
    const background = await start("sleep 99");
    // Twice, as the second file tends to get the inode number of the first.
    if (kind === "replaced") for (const _ of [1, 2]) fs.renameSync(put("saved"), join(folder, "app/.env"));
    else policy.hidden.push(put(".env"));
    expect((await run("cat .env app/.env")).output).not.toContain("secret");
    expect(await background.exited).toBe(137);
    expect(background.output).toMatch(/The sandbox ended because .* protects/);
  });

  test("no descriptor that the agent inherited gets in, and nothing outlives its kill -9", async () => {
    const { policy, put, folder } = project();
    const seconds = uniqueSeconds();
    const command = `cat > seen <&40; setsid sleep ${seconds} & wait`;
    const inherited = fs.openSync(put("../outside"));
    const agent = spawn(
      process.execPath,
      [join(ROOT, "test/process/run-confined.js"), JSON.stringify(policy), command],
      {
        env: {},
        stdio: [...Array(40).fill("ignore"), inherited],
      },
    );
    fs.closeSync(inherited);
    onTestFinished(() => void agent.kill());
    await expect.poll(() => processesWith(seconds), { timeout: 30_000 }).toHaveLength(1);
    expect(fs.readFileSync(join(folder, "seen"), "utf8")).toBe("");
    agent.kill("SIGKILL");
    await expect.poll(() => processesWith(seconds), { timeout: 10_000 }).toEqual([]);
  });

  test("a deleted secret ends nothing", async () => {
    const { run, start, policy } = project();
    const background = await start("sleep 99");
    fs.rmSync(policy.hidden.shift());
    await run("true");
    expect(background.output).toBe("");
    expect(isRunning(background.pid)).toBe(true);
  });
});

test("the probe refuses a sandbox that confines nothing", async () => {
  const { sandboxes, policy } = project({}, { ...linux({}), confine: () => ({ program: "/usr/bin/env", args: [] }) });
  expect((await sandboxes.get(policy)).fault).toMatch(/could write.*hidden.*outside its.*unix socket.*server outside/);
});

test("a sandbox that does not start gives its complaint and a remedy", async () => {
  const args = ["-c", "echo 'bwrap: setting up uid map: Permission denied' >&2"];
  const { sandboxes, policy } = project({}, { ...linux({}), confine: () => ({ program: "/bin/sh", args }) });
  expect(await sandboxes.get(policy)).toEqual({
    fault: expect.stringContaining("uid map"),
    remedy: expect.stringContaining("bwrap-userns-restrict"),
  });
  expect(linuxRemedy("No permissions to create a new namespace", "6.1.0")).toContain("Docker");
  expect(linuxRemedy("Creating new namespace failed", "4.4.0-19041-Microsoft")).toContain("WSL 1");
});

test("bubblewrap is never taken from the working folder or a relative path", () => {
  const { put, policy } = project();
  const [inside, outside] = [put("bin/bwrap"), put("../bin/bwrap")];
  for (const path of [inside, outside]) fs.chmodSync(path, 0o755);
  const relative = join("../".repeat(30), dirname(outside));
  expect(findBubblewrap([relative, "", dirname(inside)], policy)).toBeUndefined();
  expect(findBubblewrap([dirname(inside), dirname(outside)], policy)).toBe(outside);
});

test("the profile for macOS denies by default, and holds no path as text", () => {
  const folder = '/Users/a/") (allow default) ("';
  const lists = { read: [], write: [folder], readOnly: [`${folder}/.git`], hidden: [`${folder}/.env`] };
  const policy = { folder, temporary: "/private/tmp/t", ...lists, network: false, unixSockets: false };
  const [, profile, ...rest] = seatbeltArgs(policy, "/Users/a/node", "/private/tmp/pipes");
  expect(profile).toMatch(/^\(version 1\)\n\(deny default\)/);
  expect(profile).not.toMatch(/Users|allow default|unix-socket|"\*:\*"/);
  const filled = profile.replace(
    /\(param "(P\d+)"\)/g,
    (_, name) => rest.find((arg) => arg.startsWith(`${name}=`)).split("=")[1],
  );
  const writing = filled.split("\n").filter((line) => line.includes("file-write*") && line.includes(folder));
  expect(writing).toEqual([
    `(allow file-write* (subpath ${folder}))`,
    `(deny file-write* (subpath ${folder}/.git))`,
    `(deny file-read* file-write* (subpath ${folder}/.env))`,
  ]);
  expect(seatbeltArgs({ ...policy, network: true, unixSockets: true }, "/n", "/p")[1]).toMatch(/"\*:\*".*unix-socket/s);
});
