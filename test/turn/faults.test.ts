import { chmodSync, cpSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { draftOf } from "../../src/store/draft.ts";
import { newRuntime } from "../../src/turn/runtime.ts";
import { call } from "../support/fake-server.js";
import { BIN, jsonLines, plainTurns, ROOT } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

// A limit on the size of files fails a write half way, as a full disk does, and needs no special rights.
test.each([
  ["the question", { prompt: "x".repeat(9000) }],
  ["the answer", { script: ["x".repeat(9000)] }],
  ["a call", { script: [call("shell", { command: `touch made # ${"x".repeat(9000)}` })] }],
])(
  "no room for %s: a clear error, nothing printed or run, and the next turn works",
  async (_, { prompt = "hi", script = [] }) => {
    const box = await sandbox({ script, log: plainTurns(1) });
    const limited = await box.run(["ask", "-y", prompt], {
      command: ["sh", "-c", 'ulimit -f 4; exec "$0" "$@"', process.execPath, BIN],
    });
    expect(limited).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/Cannot write .*history\.jsonl/),
    });
    expect(box.exists("made")).toBe(false);
    expect((await box.ask("again")).code).toBe(0);
    expect(box.requests.at(-1).messages[0].text).toBe("question 0");
  },
);

test.skipIf(process.getuid() === 0)(
  "a read-only state folder: a clear error, nothing sent, and the next turn works",
  async () => {
    const box = await sandbox({ log: plainTurns(1) });
    const folder = join(box.logPath(), "..");
    chmodSync(folder, 0o500);
    const refused = await box.ask("hi");
    chmodSync(folder, 0o700);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("AGENT_HOME") });
    expect(box.requests).toEqual([]);
    expect((await box.ask("again")).code).toBe(0);
  },
);

test("a state folder that cannot be made is a clear error", async () => {
  const box = await sandbox({ files: { file: "" } });
  expect(await box.run(["ask", "hi"], { env: { AGENT_HOME: box.path("file/state") } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("AGENT_HOME"),
  });
});

test.each([
  ["config.yaml", "../agent/config.yaml", [], /the most that can be read here is 1 MB/],
  ["a schema", "big", ["--schema", "big"], /the most that can be read here is 1 MB/],
  ["an image", "big.png", ["-f", "big.png"], /over 7 MB/],
])("%s past its size limit is refused", async (_, path, flags, message) => {
  const box = await sandbox({ files: { [path]: Buffer.from("\x89PNG\r\n", "latin1") } });
  truncateSync(box.path(path), 2 ** 30);
  expect(await box.ask(...flags, "hi")).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(box.requests).toEqual([]);
});

test("a damaged code cache only costs time", async () => {
  const box = await sandbox();
  for (const part of ["bin", "dist"])
    cpSync(join(ROOT, part), box.path(`copy/${part}`), { recursive: true, filter: (path) => !path.endsWith("cache") });
  const ask = () => box.run(["ask", "hi"], { command: [process.execPath, "copy/bin/agent.cjs"] });
  await ask();
  const caches = readdirSync(box.path("copy/dist/cache"), { recursive: true }).filter((name) => name.endsWith(".cjs"));
  for (const file of caches.map((name) => box.path(`copy/dist/cache/${name}`))) {
    const bytes = readFileSync(file);
    writeFileSync(file, bytes.fill(0, bytes.length >> 3, bytes.length >> 2));
  }
  expect(await ask()).toMatchObject({ code: 0, stdout: "ok\n" });
  for (const [index, name] of caches.entries()) truncateSync(box.path(`copy/dist/cache/${name}`), index * 50);
  expect(caches.length).toBeGreaterThan(0);
  expect((await ask()).stdout).toBe("ok\n");
  expect((await ask()).stdout).toBe("ok\n");
});

test("a dry run leaves the draft of an edit that may be under way, and the next turn removes it", async () => {
  const box = await sandbox();
  const draft = draftOf(box.path("a"), "hash");
  box.write(draft, "new");
  box.write(
    box.logPath(),
    jsonLines([
      { kind: "user", text: "write" },
      { kind: "tool_call", id: "1", name: "write_file", arguments: "{}" },
      { kind: "file_change", path: box.path("a"), before: null, after: "hash" },
    ]),
  );
  expect((await box.ask("--dry-run", "hi")).code).toBe(0);
  expect(readdirSync(box.work)).toEqual([basename(draft)]);
  await box.ask("hi");
  expect(readdirSync(box.work)).toEqual([]);
});

test("what a runtime failed to open is tried again, and is then kept", async () => {
  const runtime = newRuntime({ env: { HOME: "/none" }, folder: "/none", features: [] });
  await expect(runtime.keep("thing", () => Promise.reject(new Error("no room")))).rejects.toThrow("no room");
  const open = async () => ({ close() {} });
  const thing = await runtime.keep("thing", open);
  expect(await runtime.keep("thing", open)).toBe(thing);
});
