import { execFileSync } from "node:child_process";
import { chmodSync, closeSync, constants, mkdirSync, openSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { BIN, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const inBash = (box, line) => box.run([], { command: ["bash", "--norc", "-c", line, process.execPath, BIN] });
const nested = (levels) => `${"[".repeat(levels)}${"]".repeat(levels)}`;
const layers = (make) => Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} ${make(`*a${n}`)}`).join("\n");

test.each([
  ['"$0" "$1" ask --config /dev/zero hi', /most that can be read here is 1 MB/],
  ['"$0" "$1" ask --schema <(yes) hi', /most that can be read here is 1 MB/],
  ['"$0" "$1" agents spawn /dev/zero', /most that can be read here is 1 MB/],
  ['"$0" "$1" ask --file /dev/zero hi', /not UTF-8 text/],
  ['yes | "$0" "$1" ask', /has no end/],
  ['mkdir ../agent; mkfifo ../agent/config.yaml; "$0" "$1" ask hi', /is a pipe or a device/],
])("%s is refused", async (line, message) => {
  const box = await sandbox();
  expect(await inBash(box, line)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(box.requests).toEqual([]);
});

test("a config, a schema and a file can each come from a pipe", async () => {
  const box = await sandbox({ script: ["{}"] });
  const flags = `--config <(echo 'session: piped') --schema <(sleep 0.3; echo '{"type":"object"}') -f <(echo marmot)`;
  expect(await inBash(box, `"$0" "$1" ask ${flags} -f <(true) hi`)).toMatchObject({ code: 0, stdout: "{}\n" });
  expect(box.entries("piped")[0].text).toContain("marmot");
});

test.each([
  ["--file", "SIGINT", 130],
  ["--config", "SIGTERM", 143],
  ["--schema", "SIGINT", 130],
])("%s on a silent FIFO ends on %s", async (flag, signal, code) => {
  const box = await sandbox();
  execFileSync("mkfifo", [box.path("fifo")]);
  const run = box.start(["ask", flag, "fifo", "hi"]);
  // This open succeeds only once the command is reading.
  const writer = await until(() => {
    try {
      return openSync(box.path("fifo"), constants.O_WRONLY | constants.O_NONBLOCK);
    } catch {
      return undefined;
    }
  });
  run.child.kill(signal);
  expect((await run.done).code).toBe(code);
  closeSync(writer);
});

test.each([
  ["an alias bomb", "--config", `a0: &a0 [x]\n${layers((alias) => `[${alias}, ${alias}]`)}`, /alias/],
  ["a merge bomb", "--config", `a0: &a0 {x: 1}\n${layers((alias) => `{<<: [${alias}, ${alias}]}`)}`, /alias/],
  ["an alias inside itself", "--config", "a: &a [*a]", /64 levels/],
  ["deep YAML", "--config", `a: ${nested(50_000)}`, /not valid YAML|levels/],
  ["a deep schema", "--schema", `{"const": ${nested(50_000)}}`, /64 levels/],
])("%s is refused", async (_, flag, text, message) => {
  const box = await sandbox({ files: { input: text } });
  expect(await box.ask(flag, "input", "hi")).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test.each([
  "{% for a in range(10000) %}{% for b in range(10000) %}x{% endfor %}{% endfor %}",
  "{% set n = namespace(s='x') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}{{ n.s }}",
])("the template %s is refused", async (prompt) => {
  const box = await sandbox({ config: { agents: { templates: { big: { name: "big", system_prompt: prompt } } } } });
  expect(await box.run(["agents", "spawn", "--template", "big"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("fewer or shorter loops"),
  });
});

test("arguments nested 5,000 deep are an error for the model, and later turns work", async () => {
  const box = await sandbox({ protocol: "anthropic", script: [call("shell", `{"command": ${nested(5000)}}`)] });
  expect((await box.ask("-y", "hi")).code).toBe(0);
  expect(box.entries().find(({ kind }) => kind === "tool_result").output).toContain("64 levels");
  expect(await box.ask("again")).toMatchObject({ code: 0, stdout: "ok\n" });
});

test("a turn whose folder is deleted goes on, and the model is told that commands fail", async () => {
  const box = await sandbox({ script: [call("shell", { command: 'rmdir "$PWD"' }), call("shell", { command: "ls" })] });
  expect(await box.ask("-y", "hi")).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(box.entries().findLast(({ kind }) => kind === "tool_result").output).toMatch(/working folder/);
});

test("a pause whose folder is deleted cannot be approved, but can be denied", async () => {
  const box = await sandbox({ script: [call("shell", { command: "touch made" })] });
  expect((await box.ask("hi")).code).toBe(3);
  rmSync(box.work, { recursive: true });
  expect((await box.run(["approve"], { cwd: box.root })).stderr).toMatch(/working folder .* does not exist/);
  expect(await box.run(["deny"], { cwd: box.root })).toMatchObject({ code: 0, stdout: "ok\n" });
  expect((await box.run(["pending"], { cwd: box.root })).stdout).toContain("Nothing waits");
});

test.skipIf(process.getuid() === 0)(
  "--no-history answers with a read-only state folder, unless a day's limit is set",
  async () => {
    const box = await sandbox({ files: { limited: "limits: {max_tokens_per_day: 1000}" } });
    mkdirSync(box.home, { mode: 0o500 });
    expect(await box.ask("--no-history", "hi")).toMatchObject({
      code: 0,
      stdout: "ok\n",
      stderr: expect.stringContaining("AGENT_HOME"),
    });
    expect((await box.ask("--no-history", "--config", "limited", "hi")).code).toBe(1);
    expect(box.requests).toHaveLength(1);
    chmodSync(box.home, 0o700);
  },
);

test("--no-history lets the model read a long input, and leaves nothing of it", async () => {
  let mode = 0;
  const box = await sandbox({
    script({ messages }) {
      if (messages.length > 1) return "ok";
      const path = /in (\S+) for read_file/.exec(messages[0].text)[1];
      mode = statSync(dirname(path)).mode & 0o777;
      return call("read_file", { path });
    },
  });
  mkdirSync(box.path("../tmp"));
  const options = { input: "marmot\n".repeat(100_000), env: { TMPDIR: box.path("../tmp") } };
  expect((await box.run(["ask", "--no-history"], options)).code).toBe(0);
  expect(JSON.stringify(box.requests[1].messages.at(-1))).toContain("marmot");
  expect(mode).toBe(0o700);
  expect(readdirSync(box.path("../tmp"))).toEqual([]);
  expect(readdirSync(box.home)).toEqual(["usage"]);
});
