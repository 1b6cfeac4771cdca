import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { KEY, ROOT } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const env = { AGENT_DEBUG: "1" };

test("a stack trace names the real functions, files and lines", async () => {
  const box = await sandbox();
  const { stderr } = await box.run(["ask", "-f", "absent", "hi"], { env });
  const [, line] = /at checkedPath \(src\/turn\/message\.ts:(\d+):/.exec(stderr) ?? [];
  expect(readFileSync(join(ROOT, "src/turn/message.ts"), "utf8").split("\n")[line - 1], stderr).toContain(
    "new AgentError",
  );
  expect(stderr).toContain("at compose (src/turn/message.ts:");
  expect((await box.ask("-f", "absent", "hi")).stderr).not.toMatch(/debug:|bug/);
});

test("each request is shown, and no key", async () => {
  const box = await sandbox({ isLenient: true, script: [{ status: 401, body: { error: { message: `bad ${KEY}` } } }] });
  const AGENT_BASE_URL = `${new URL(box.server.url).origin}/in-path/v1?key=in-query`;
  const { stderr } = await box.run(["ask", "hi"], { env: { ...env, AGENT_BASE_URL } });
  expect(stderr).toMatch(/^debug: POST http:\S+\/\*\*\*\/v1\/chat\/completions 4\d\d \d+ ms$/m);
  expect(stderr).not.toContain(KEY);
  expect(stderr.match(/^debug: .*/gm).join()).not.toMatch(/in-path|in-query/);
});

test.each(["setTimeout(() => null.x)", "Promise.reject(new TypeError('x'))"])(
  "%s is reported as a bug",
  async (fault) => {
    const box = await sandbox({
      config: { extensions: ["fault.mjs"] },
      files: { "../agent/fault.mjs": `${fault}; export default {};` },
      script: [{ text: "ok", delay: 500 }],
    });
    const { code, stdout, stderr } = await box.ask("--json", "hi");
    expect(code).toBe(1);
    expect(stderr).toMatch(/bug in turnlog.*AGENT_DEBUG=1/);
    expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({ type: "result", status: "failed" });
  },
);
