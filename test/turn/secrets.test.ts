import { join } from "node:path";
import { expect, test } from "vitest";
import { withoutSecrets } from "../../src/config/child-environment.ts";
import { loadConfig } from "../../src/config/load.ts";
import { findSecrets } from "../../src/config/secrets.ts";
import { redact, redactContent } from "../../src/core/secrets.ts";
import { call } from "../support/fake-server.js";
import { BIN, KEY, ROOT, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const TOKEN = "made-up-token-4711-abcdef";
const OTHER = "other-made-up-0815-uvwxyz";
const START = KEY.slice(0, 8);
const secretsOf = async (code, env = {}) => findSecrets((await loadConfig({ file: "/none", env, code })).config, env);
const server = (settings) => ({ mcp_servers: { one: settings } });

test.each([
  ["a header", server({ url: "http://127.0.0.1/", headers: { Authorization: `Bearer ${TOKEN}` } })],
  ["a cookie", server({ url: "http://127.0.0.1/", headers: { Cookie: `a=b; session=${TOKEN}` } })],
  ["a server's variable", server({ command: "x", env: { PGPASSWORD: TOKEN } })],
  ["a password in an address", server({ command: "x", args: [`postgres://me:${TOKEN}@127.0.0.1/db`] })],
  ["an option", server({ command: "x", args: ["--verbose", "--api-key", TOKEN] })],
  ["a query key", { providers: { lab: { base_url: `http://127.0.0.1/v1?v=1&key=${TOKEN}` } } }],
  ["a webhook's path", { delivery: { webhook: `http://127.0.0.1/hooks/${TOKEN}` } }],
  ["a header in a command", { delivery: { command: `curl -H "Authorization: Bearer ${TOKEN}" x` } }],
])("%s is a secret", async (_, config) => {
  expect(redact(`(${TOKEN})`, await secretsOf(config))).toBe("([redacted])");
});

test("names that only look like a secret's are none", async () => {
  const headers = { "x-portkey-trace-id": "billing-api", "Idempotency-Key": "billing-api" };
  const env = { KEYBOARD: "us-international", TOKEN_FILE: "tokens/one.json", AUTH_URL: "http://127.0.0.1/login" };
  expect(await secretsOf({ providers: { lab: { headers } }, ...server({ command: "x", env }) })).toEqual([]);
});

test("a secret is masked as JSON and addresses spell it", async () => {
  const secret = 'made/up"1+2=3';
  const secrets = await secretsOf({ providers: { lab: { api_key: secret } } });
  expect(redact(`${JSON.stringify(secret)} ${encodeURIComponent(secret)}`, secrets)).toBe('"[redacted]" [redacted]');
});

test("a variable that a command names goes to that command alone", async () => {
  const env = { BOT_TOKEN: TOKEN, UNRELATED_TOKEN: OTHER };
  const command = 'notify "$BOT_TOKEN"';
  const secrets = await secretsOf({ delivery: { command } }, env);
  expect(withoutSecrets(env, secrets)).toEqual({ UNRELATED_TOKEN: OTHER, AGENT_WITHHELD: "BOT_TOKEN" });
  expect(withoutSecrets(env, secrets, command)).toEqual(env);
});

test("masking leaves ids and signatures whole", () => {
  const entry = { kind: "reasoning", id: KEY, text: KEY, native: { signature: KEY, summary: [{ text: KEY }] } };
  expect(redactContent(entry, [KEY])).toEqual({
    ...entry,
    text: "[redacted]",
    native: { signature: KEY, summary: [{ text: "[redacted]" }] },
  });
});

test("approve and undo work in a folder whose name is a secret", async () => {
  const box = await sandbox({
    files: { [`${TOKEN}/a`]: "" },
    script: [call("write_file", { path: "b", content: "x" })],
  });
  box.configure({ providers: { lab: { api_key: TOKEN } } });
  const cwd = box.path(TOKEN);
  await box.run(["ask", "go"], { cwd });
  await box.run(["approve"], { cwd });
  expect(box.read(`${TOKEN}/b`)).toBe("x");
  await box.run(["undo"], { cwd });
  expect(box.exists(`${TOKEN}/b`)).toBe(false);
});

test("an MCP server gets its own secret, and neither commands nor other servers do", async () => {
  const args = [join(ROOT, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")];
  const box = await sandbox({
    env: { MINE: TOKEN, HOOK: OTHER },
    script: [{ calls: [{ name: "mcp__one__get-env" }, { name: "shell", args: { command: "env | tee seen" } }] }],
  });
  box.configure({
    ...server({ command: process.execPath, args, env: { API_TOKEN: "${MINE}" } }),
    delivery: { webhook: "http://127.0.0.1/hooks/${HOOK}" },
  });
  await box.ask("--yes", "go");
  expect(box.requests[1].results[0]).toContain('"API_TOKEN": "[redacted]"');
  expect(box.requests[1].results[0]).not.toContain('"HOOK"');
  expect(box.read("seen") + box.read(box.logPath())).not.toMatch(new RegExp(`${TOKEN}|${OTHER}`));
});

test("no cut leaves a part of a key: in a search, a server's error, a broken stream or an MCP server's last words", async () => {
  const across = (cut) => `${"x".repeat(cut - 15)}${KEY} and more`;
  const box = await sandbox({
    files: { long: across(300), words: across(300) },
    script: [
      call("search_files", { pattern: "^x", path: "long" }),
      { status: 400, body: { error: { message: across(600) } } },
      { raw: (response) => response.end(across(80)) },
    ],
  });
  box.configure(server({ command: `cat ${box.path("words")} >&2` }));
  const said = (await box.ask("go")).stderr + (await box.ask("again")).stderr;
  expect(box.requests[1].results[0]).toContain("x[redacted]");
  expect(said.match(/x\[redacted\]/g).length).toBeGreaterThanOrEqual(3);
  expect(said).not.toContain(START);
});

test("a paused call never runs with the mask in place of a secret", async () => {
  const box = await sandbox({ script: [call("write_file", { path: "a", content: KEY })] });
  await box.ask("go");
  expect((await box.run(["approve"])).stderr).toMatch(/held a secret.*still waits/);
  expect(box.exists("a")).toBe(false);
  await box.run(["approve", "--arguments", JSON.stringify({ path: "a", content: KEY })]);
  expect(box.read("a")).toBe(KEY);
  expect(box.read(box.logPath())).not.toContain(KEY);
});

test("an agent inside a command is told why it has no key", async () => {
  const command = `env -u AGENT_MODEL -u AGENT_BASE_URL -u AGENT_PROTOCOL node ${BIN} ask --no-history hi`;
  const box = await sandbox({ script: [call("shell", { command })] });
  await box.ask("--yes", "go");
  expect(box.requests[1].results[0]).toMatch(/AGENT_API_KEY was withheld: this runs inside a command/);
});

test("the person's own command has their keys, and its output is masked", async () => {
  const box = await sandbox();
  const terminal = openTerminal(box, []);
  await terminal.sees("custom/m");
  await terminal.type("!printenv AGENT_API_KEY | tee seen", "\r");
  await until(() => box.exists(box.logPath()) && box.read(box.logPath()).includes("[redacted]"));
  expect(box.read("seen")).toBe(`${KEY}\n`);
});

test("the message of an uncaught exception is masked", async () => {
  const extension = `setTimeout(() => { throw new Error("bad " + process.env.AGENT_API_KEY); }); export default {};`;
  const box = await sandbox({
    files: { "../agent/throws.mjs": extension },
    config: { extensions: ["./throws.mjs"] },
    script: [{ text: "late", delay: 10_000 }],
  });
  const { stdout, stderr } = await box.ask("--json", "go");
  expect(stderr).toContain("bad [redacted]");
  expect(stdout).not.toContain(KEY);
});

test("an error from before the turn begins is masked too", async () => {
  const box = await sandbox({
    files: { "../agent/throws.mjs": 'throw new Error("bad " + process.env.AGENT_API_KEY);' },
    config: { extensions: ["./throws.mjs"] },
  });
  const { stdout, stderr } = await box.ask("--json", "go");
  expect(stderr).toContain("bad [redacted]");
  expect(stdout).toContain("bad [redacted]");
});
