// Stands in for the agent where a test needs a process to kill. Its arguments are a policy, as JSON, and a command.
import { fileURLToPath } from "node:url";
import { runnerImport } from "vite";

const load = async (name) =>
  (await runnerImport(fileURLToPath(new URL(`../../src/process/${name}.ts`, import.meta.url)))).module;
const [{ runCommand }, { watchChildren }, { openSandboxes }] = await Promise.all(
  ["command", "reaper", "sandbox/sandboxes"].map(load),
);
const policy = JSON.parse(process.argv[2]);
const env = { PATH: "/usr/bin:/bin" };
await runCommand(process.argv[3], {
  folder: policy.folder,
  env,
  children: watchChildren(),
  sandbox: await openSandboxes(env).get(policy),
  timeoutMs: 60_000,
  onOutput() {},
});
