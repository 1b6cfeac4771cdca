import { chmodSync, existsSync, readFileSync, readlinkSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { isRunning, KEY, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

/** Runs calls as one reply under --yes, and gives what the model was told. */
async function results(box, ...calls) {
  box.server.script = [{ calls: calls.map(([name, args]) => ({ name, args })) }];
  expect((await box.ask("-y", "go")).code).toBe(0);
  return box.requests.at(-1).results.slice(-calls.length);
}
const shell = (command, more) => ["shell", { command, ...more }];

test("a bad call is an error for the model", async () => {
  const box = await sandbox({ files: { "a.txt": "x" } });
  const told = await results(
    box,
    ["nope", {}],
    ["read_file", "{oops"],
    ["read_file", { path: [3] }],
    ["read_file", { path: "gone" }],
    ["read_file", { path: "." }],
    ["read_file", { path: "a.txt", limit: null }],
  );
  for (const [index, pattern] of [
    /no tool/,
    /JSON object/,
    /path must be of type string/,
    /not exist/,
    /folder/,
    /^x$/,
  ].entries())
    expect(told[index]).toMatch(pattern);
});

test("shell: order of output, exit code, /dev/stderr, and nothing to wait on", async () => {
  const box = await sandbox({ env: { MINE: "kept", COPY: `Bearer ${KEY}` } });
  const told = await results(
    box,
    shell("echo a; echo b > /dev/stderr; echo c; exit 3"),
    shell("cat; read -r x < /dev/tty; $EDITOR f; echo over"),
    shell("env"),
  );
  expect(told[0]).toBe("a\nb\nc\n[Exit code 3]");
  expect(told[1]).toMatch(/over\n$/);
  expect(told[2]).toContain("MINE=kept");
  expect(told[2]).not.toMatch(/^(COPY|AGENT_API_KEY|NODE_ENV)=/m);
});

test("a background job lets the call return, and lives as long as the agent", async () => {
  const box = await sandbox();
  const told = await results(
    box,
    shell("sleep 300 & echo $! > pid; echo ok"),
    shell('kill -0 "$(cat pid)" && echo alive'),
  );
  expect(told).toEqual([expect.stringMatching(/^ok\nid: /), "alive\n"]);
  await until(() => !isRunning(Number(box.read("pid"))));
});

const STUBBORN = `echo begun; sh -c 'trap "" TERM; echo $$ > pid; sleep 300' & wait`;

test("a timeout stops a grandchild that ignores SIGTERM", async () => {
  const box = await sandbox();
  expect((await results(box, shell(STUBBORN, { timeout_seconds: 1 })))[0]).toMatch(/begun[\s\S]*Timed out/);
  await until(() => !isRunning(Number(box.read("pid"))));
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
])("%s stops everything and leaves a whole log", async (signal, code) => {
  const box = await sandbox({
    script: [{ calls: [STUBBORN, "touch no"].map((command) => ({ name: "shell", args: { command } })) }],
  });
  const run = box.start(["ask", "-y", "go"]);
  const pid = Number(await until(() => box.exists("pid") && box.read("pid")));
  run.child.kill(signal);
  expect((await run.done).code).toBe(code);
  await until(() => !isRunning(pid));
  expect(
    box
      .entries()
      .slice(-2)
      .map(({ status }) => status),
  ).toEqual(["interrupted", "not_started"]);
  expect(existsSync(`${box.logPath()}.lock`)).toBe(false);
});

test("long output is spilled, and read_file pages through it without approval", async () => {
  const box = await sandbox();
  const [told] = await results(box, shell("seq 100000"));
  const [head, tail] = told.split(/\[… .*\]/);
  expect(head).toMatch(/^1\n2\n/);
  expect(tail).toMatch(/100000\n$/);
  expect(tail.length).toBeGreaterThan(head.length);
  expect(told.length).toBeLessThanOrEqual(32_768);
  expect(told).toContain("588895 bytes");
  box.server.script = [call("read_file", { path: /in (\/\S+)/.exec(told)[1], offset: 50_000, limit: 2 })];
  await box.ask("page");
  expect(box.requests.at(-1).last.text).toMatch(/^50000\n50001\n.*offset=50002/);
});

test("one endless line and binary output stay small, the spill is capped, and old spills go", async () => {
  const box = await sandbox();
  const old = join(box.logPath(), "../output/old.txt");
  box.write(old, "x");
  utimesSync(old, 1, 1);
  const [line, binary] = await results(
    box,
    shell("head -c 50000000 /dev/zero | tr '\\0' x; echo END"),
    shell("head -c 100000 /dev/urandom"),
  );
  const spill = /in (\/\S+)/.exec(line)[1];
  expect(statSync(spill).size).toBeLessThanOrEqual(32 * 2 ** 20);
  expect(box.read(spill).slice(-5)).toBe("xEND\n");
  expect(binary.length).toBeLessThan(3000);
  expect(existsSync(old), "the old spill is still there").toBe(false);
  const [first, second] = await results(
    box,
    ["read_file", { path: spill }],
    ["read_file", { path: spill, column: 32_648 }],
  );
  expect(first.slice(-100)).toContain("column=32648.");
  expect(second.slice(-100)).toContain("column=65296.");
});

test("with no room to spill, the model still gets head, tail and size", async () => {
  const box = await sandbox();
  box.write(join(box.logPath(), "../output"), "a file in the way");
  expect((await results(box, shell("seq 100000")))[0]).toMatch(/^1\n[\s\S]*could not be saved[\s\S]*100000\n$/);
});

test("the key reaches neither the model, the log nor a spill, even in pieces", async () => {
  const box = await sandbox({ files: { key: KEY } });
  const [told] = await results(box, shell("seq 20000; head -c 9 key; sleep 0.2; tail -c +10 key"));
  expect(told).toMatch(/\[redacted\]$/);
  expect(box.read(box.logPath()) + box.read(/in (\/\S+)/.exec(told)[1])).not.toContain(KEY);
});

test("edit_file changes only the named text", async () => {
  const before = Buffer.concat([Buffer.from("\ufeffone\r\ntwo\r\nthree\n"), Buffer.from([0xe9])]);
  const box = await sandbox({ files: { "real.sh": before, twice: "a a" } });
  chmodSync(box.path("real.sh"), 0o755);
  symlinkSync("real.sh", box.path("link"));
  const edit = (path, old, replacement, all) => ["edit_file", { path, old, new: replacement, all }];
  const told = await results(
    box,
    edit("link", "one\ntwo", "$& é\n2"),
    edit("twice", "a", "b"),
    edit("twice", "z", "b"),
    edit("twice", "a", "b", true),
    ["write_file", { path: "new/deep.txt", content: "hi" }],
  );
  expect(readFileSync(box.path("real.sh"))).toEqual(
    Buffer.concat([Buffer.from("\ufeff$& é\r\n2\r\nthree\n"), Buffer.from([0xe9])]),
  );
  expect(statSync(box.path("real.sh")).mode & 0o777).toBe(0o755);
  expect(readlinkSync(box.path("link"))).toMatch(/real\.sh$/);
  expect(told.slice(1, 3)).toEqual([expect.stringContaining("2 times"), expect.stringContaining("not found")]);
  expect(box.read("twice")).toBe("b b");
  expect(box.read("new/deep.txt")).toBe("hi");
});

test("search_files honours .gitignore and passes over secrets and links that lead outside", async () => {
  const hits = ["a.ts", "build/b.ts", "sub/c.log", "sub/keep.log", ".env", "../outside", ".git/x"];
  const box = await sandbox({
    files: {
      ...Object.fromEntries(hits.map((name) => [name, "x\r\nneedle\r\n"])),
      ".gitignore": "\ufeffbuild/\r\n*.log\r\n",
      "sub/.gitignore": "!keep.log",
    },
  });
  symlinkSync("../outside", box.path("link"));
  const told = await results(
    box,
    ["search_files", { pattern: "^needle$" }],
    ["search_files", { glob: "*.ts" }],
    ["search_files", { path: "sub", glob: "*.log" }],
    ["search_files", { pattern: "(" }],
  );
  expect(told).toEqual([
    "a.ts:2:needle\nsub/keep.log:2:needle\n",
    "a.ts\n",
    "sub/keep.log\n",
    expect.stringContaining("Invalid"),
  ]);
});

test("search_files gives up on a pattern that never ends", async () => {
  const box = await sandbox({ files: { a: `${"a".repeat(60)}!` } });
  expect((await results(box, ["search_files", { pattern: "^(a+)+$" }]))[0]).toContain("Gave up");
});

test("the mask is never written over a key, and a placeholder key is no secret", async () => {
  const box = await sandbox({ files: { settings: `KEY=${KEY}` }, env: { OPENAI_API_KEY: "lm-studio" } });
  const told = await results(
    box,
    ["write_file", { path: "settings", content: "KEY=[redacted]\nDEBUG=1" }],
    shell("echo lm-studio"),
  );
  expect(box.read("settings")).toBe(`KEY=${KEY}`);
  expect(told).toEqual([expect.stringContaining("edit_file"), "lm-studio\n"]);
});
