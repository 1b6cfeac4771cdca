import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/test-sandbox.js";
import { openEditor } from "./editor.ts";

/** A session in which an editor has chosen these, under a config whose mode is auto. */
async function chosen(choices) {
  const box = await sandbox({ config: { mode: "auto" } });
  const editor = await openEditor(box);
  const sessionId = await editor.start();
  for (const [configId, value] of Object.entries(choices))
    await editor.agent.request("session/set_config_option", { sessionId, configId, value });
  const file = readdirSync(box.root, { recursive: true }).find((path) => path.endsWith("choices.json"));
  async function reopen({ method = "session/resume", args = [], id = sessionId } = {}) {
    const later = await openEditor(box, { args });
    const { configOptions } = await later.agent.request(method, { sessionId: id, cwd: box.work, mcpServers: [] });
    return { later, values: configOptions.map(({ currentValue }) => currentValue) };
  }
  return { box, sessionId, reopen, overwrite: (text) => writeFileSync(join(box.root, file), text) };
}

test.each(["session/resume", "session/load"])("%s in another process restores the choices", async (method) => {
  const { box, sessionId, reopen } = await chosen({ mode: "read", model: "custom/big", thinking: "high" });
  const { later, values } = await reopen({ method, args: ["--auto"] });
  expect(values).toEqual(["read", "custom/big", "high"]);
  await later.prompt(sessionId, "hi");
  expect(box.requests[0].body).toMatchObject({ model: "big", reasoning_effort: "high" });
  expect(JSON.stringify(box.requests[0].body.tools)).not.toContain('"write_file"');
});

test("--read-only wins over a stored mode, and does not replace it", async () => {
  const { sessionId, reopen } = await chosen({ mode: "ask" });
  const { later, values } = await reopen({ args: ["--read-only"] });
  expect(values[0]).toBe("read");
  await later.agent.request("session/set_config_option", { sessionId, configId: "thinking", value: "low" });
  expect((await reopen()).values[0]).toBe("ask");
});

test("an outdated model or level gives way to the config, and the mode stays", async () => {
  const { reopen, overwrite } = await chosen({ thinking: "high" });
  const [mode, model] = (await reopen()).values;
  expect(mode).toBe("auto");
  overwrite(JSON.stringify({ mode: "ask", model: "removed/x", thinking: "deepest" }));
  expect((await reopen()).values).toEqual(["ask", model, "default"]);
});

test.each(['{"mode":"re', '{"mode":"plan"}'])("the damaged file %s opens in read mode", async (text) => {
  const { reopen, overwrite } = await chosen({ mode: "read" });
  overwrite(text);
  expect((await reopen()).values[0]).toBe("read");
});

test("a fork keeps the choices, and a removed session leaves none to a new one of its name", async () => {
  const { box, sessionId, reopen } = await chosen({ mode: "read", thinking: "high" });
  await box.run(["sessions", "fork", "-s", sessionId, "copy"]);
  expect((await reopen({ id: "copy" })).values).toEqual(["read", "custom/m", "high"]);
  expect(await box.run(["sessions", "remove", "copy"])).toMatchObject({ code: 0 });
  await box.ask("-s", "copy", "hi");
  expect((await reopen({ id: "copy" })).values).toEqual(["auto", "custom/m", "default"]);
});

test("choices that are made at once all hold, and a bare name is a model of the session's provider", async () => {
  const box = await sandbox();
  box.configure({ providers: { second: { base_url: box.server.url } } });
  const editor = await openEditor(box);
  const sessionId = await editor.start();
  const set = (configId, value) => editor.agent.request("session/set_config_option", { sessionId, configId, value });
  await Promise.all([set("model", "second/a"), set("mode", "read"), set("thinking", "low")]);
  const { configOptions } = await set("model", "b");
  expect(configOptions.map(({ currentValue }) => currentValue)).toEqual(["read", "second/b", "low"]);
});
