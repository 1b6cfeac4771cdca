import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { KEY, ROOT } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const settings = async (box, env) =>
  Object.fromEntries(
    JSON.parse((await box.run(["config", "show", "--json"], { env })).stdout).map(({ key, ...rest }) => [key, rest]),
  );

test("the example loads as it is, and with every line in use", async () => {
  const box = await sandbox();
  const example = readFileSync(join(ROOT, "config.example.yaml"), "utf8");
  const load = async (text) => {
    box.write("c.yaml", text);
    return (await loadConfig({ file: box.path("c.yaml"), env: { LAB_KEY: "k" } })).config;
  };
  const [defaults, full] = [await load(example), await load(example.replace(/^#(?=\w| {2})/gm, ""))];
  expect(full.providers.lab.api_key).toBe("k");
  for (const key of ["limits", "session", "prompt_caching", "compaction"]) expect(full[key]).toEqual(defaults[key]);
});

test("layers: file < environment < flags, each with its source, and keys masked", async () => {
  const box = await sandbox({
    config: "thinking: low\nsession: mine\nproviders:\n  lab:\n    api_key: abc\n    headers: { X-Token: def }\n",
  });
  const shown = await settings(box, { AGENT_THINKING: "high" });
  expect(shown).toMatchObject({
    thinking: { value: "high", source: "AGENT_THINKING" },
    session: { source: `${box.home}/config.yaml:2` },
    "limits.max_steps": { value: 500, source: "default" },
  });
  expect(JSON.stringify(shown)).not.toMatch(new RegExp(`"abc"|"def"|${KEY}`));
  await box.run(["ask", "-t", "medium", "hi"], { env: { AGENT_THINKING: "high" } });
  expect(box.requests[0].body.reasoning_effort).toBe("medium");
  expect(box.kinds("mine")).toContain("user");
});

test("a file as people save it works like a clean one", async () => {
  const box = await sandbox({
    config:
      '\ufeffThinking: HIGH\r\nproviders:\r\nprompt_caching: No\r\nLimits:\r\n  Max_Steps: "7"\r\n  lock_timeout_seconds: 2m\r\n',
  });
  expect(await settings(box)).toMatchObject({
    thinking: { value: "high" },
    prompt_caching: { value: false },
    "limits.max_steps": { value: 7 },
    "limits.lock_timeout_seconds": { value: 120 },
  });
});

test.each([
  ["limits:\n  max_step: 3\n", /config\.yaml:2: limits\.max_step .*"max_steps"/],
  ["\nthinking: hihg\n", /config\.yaml:2: .*"high"/],
  ["limits:\n  max_steps: -1\n", /config\.yaml:2: .*whole number/],
  ["limits: [1]\n", /config\.yaml:1: limits must be a section/],
  ["model: demo\nModel: x\n", /config\.yaml(:\d)?: the top level has both/],
  ["mcp_servers:\n  prototype: { command: x }\n", /config\.yaml:\d: mcp_servers has the key "prototype"/],
  ["a: [\n", /config\.yaml:\d: this is not valid YAML/],
  ["system_prompt: ${NOT_SET}\n", /config\.yaml:1: .*NOT_SET/],
])("%j is exit 2, with nothing sent or stored", async (config, message) => {
  const box = await sandbox({ config });
  expect(await box.ask("hi")).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(box.requests).toEqual([]);
  expect(box.exists(box.logPath()) ? box.read(box.logPath()) : "").toBe("");
});

test("a variable is needed only when its value is used, and a key goes only to its own provider", async () => {
  const box = await sandbox({ env: { OPENAI_API_KEY: "sk-for-openai-only", TONE: "kind" } });
  box.configure({
    system_prompt: "Be ${TONE}, $${literal}.",
    providers: { lab: { base_url: box.server.url, api_key: "${LAB_KEY}" }, open: { base_url: box.server.url } },
  });
  await box.ask("-m", "open/a/b", "hi");
  expect(box.requests[0].system).toContain("Be kind, ${literal}.");
  expect(box.requests[0].body.model).toBe("a/b");
  expect(box.requests[0].headers).not.toHaveProperty("authorization");
  expect(await box.ask("-m", "lab/m", "hi")).toMatchObject({ code: 2, stderr: expect.stringContaining("LAB_KEY") });
});

test.each([
  ["OPENAI", "/v1", "responses", "gpt-6.2-sol", { authorization: `Bearer ${KEY}` }],
  ["ANTHROPIC", "", "anthropic", "claude-sonnet-5-6", { "x-api-key": KEY }],
])("%s_API_KEY alone is enough", async (maker, path, protocol, model, headers) => {
  const box = await sandbox({ env: { AGENT_BASE_URL: "", AGENT_API_KEY: "", AGENT_PROTOCOL: "", AGENT_MODEL: "" } });
  await box.run(["ask", "hi"], { env: { [`${maker}_API_KEY`]: KEY, [`${maker}_BASE_URL`]: box.server.origin + path } });
  expect(box.requests[0]).toMatchObject({ protocol, body: { model }, headers });
});

test("a built-in provider whose key is only in the config is the default", async () => {
  const box = await sandbox({ env: { AGENT_BASE_URL: "", AGENT_API_KEY: "", AGENT_PROTOCOL: "", AGENT_MODEL: "" } });
  box.configure({ providers: { anthropic: { base_url: box.server.url, api_key_command: `echo ${KEY}` } } });
  await box.ask("hi");
  expect(box.requests).toMatchObject([{ protocol: "anthropic", headers: { "x-api-key": KEY } }]);
});

test("path, init and edit; the working folder's config is never read", async () => {
  const box = await sandbox({ env: { AGENT_HOME: "" }, files: { "config.yaml": "broken: [" } });
  const file = join(box.env.HOME, ".config/agent/config.yaml");
  expect((await box.run(["config", "path"])).stdout).toBe(`${file}\n`);
  expect((await box.run(["config", "init"])).code).toBe(0);
  expect(await box.run(["config", "init"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already exists"),
  });
  expect((await box.run(["config", "edit"], { env: { EDITOR: "echo 'modle: x' >>" } })).stderr).toContain('"model"');
  expect((await box.ask("--config", "missing.yaml", "hi")).code).toBe(2);
});

test("YAML copied from a page, with its fence and no-break spaces, works like a clean file", async () => {
  const box = await sandbox({ config: "```yaml\npermissions:\n\xa0\xa0deny:\xa0shell(rm\xa0*)\n```\n" });
  expect((await settings(box))["permissions.deny"]).toMatchObject({
    value: ["shell(rm *)"],
    source: expect.stringMatching(/:3$/),
  });
});

test("a password in an address is refused and not shown, also after a blank", async () => {
  const box = await sandbox();
  const AGENT_BASE_URL = ` ${box.server.url.replace("//", "//me:hunter2@")}`;
  const { code, stderr } = await box.run(["ask", "hi"], { env: { AGENT_BASE_URL } });
  expect(code).toBe(2);
  expect(stderr).toContain("holds a password");
  expect(stderr).not.toContain("hunter2");
});
