import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeConfigValues } from "../../src/commands/save-config.ts";
import { loadConfig } from "../../src/config/load.ts";
import { sandbox } from "../support/test-sandbox.js";

async function load(text) {
  const box = await sandbox({ files: { "c.yaml": text } });
  return loadConfig({ file: box.path("c.yaml"), env: {} });
}

test.each([
  ['shell("git push*")', "Write shell(git push*)."],
  ["shell(^git push.*)", "Write shell(git push*)."],
  ["shell(command=rm *)", "Write shell(rm *)."],
  ["shell(rm, mv)", "Write shell(rm) and shell(mv)."],
  ["shell(rm), shell(mv)", "several rules"],
  ["read($HOME/x/**)", "Write read(~/x/**)."],
  ["read($VAULT/**)", "Write read(${VAULT}/**)."],
  ["read(private\\**)", "Write read(private/**)."],
  ["write(*.pem, *.key)", "Write write(*.pem) and write(*.key)."],
])("deny %s is an error that gives the right spelling", async (rule, advice) => {
  await expect(load(`permissions:\n  deny:\n    - ${rule}\n`)).rejects.toThrow(advice);
});

test.each([
  "permissions:\n  deny: [shell]\n  Deny: [write]\n",
  "permissions:\n  deny: [shell]\nPERMISSIONS:\n",
  "providers:\n  lab:\n  Lab:\n",
])("a key that stands twice in %j is an error", async (text) => {
  await expect(load(text)).rejects.toThrow("are the same key");
});

test("variables that differ in letter case are two", async () => {
  const { config } = await load("mcp_servers:\n  a:\n    command: x\n    env: { proxy: a, PROXY: b }\n");
  expect(config.mcp_servers.a.env).toEqual({ proxy: "a", PROXY: "b" });
});

test("saving a rule changes no other byte of a file with Latin-1 in it", async () => {
  const file = (await sandbox()).path("c.yaml");
  const before = Buffer.from("# caf\xe9 \xc3\xa9\npermissions:\n  allow:\n    - read # \xe0\n", "latin1");
  writeFileSync(file, before);
  await writeConfigValues(file, [{ path: ["permissions", "allow"], value: "shell(echo é)", append: true }]);
  expect(readFileSync(file)).toEqual(Buffer.concat([before, Buffer.from("    - shell(echo é)\n")]));
});
