import { expect, test } from "vitest";
import { ProviderError } from "../../src/core/provider-error.ts";
import { commandKey, withCommandKey } from "../../src/providers/key-command.ts";
import { endpointFor } from "../support/endpoint.js";
import { call } from "../support/fake-server.js";
import { isRunning, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const FIRST = "made-up-first-0123456789";
const SECOND = "made-up-second-9876543210";
const REFUSAL = { status: 401, body: { error: { message: `Incorrect API key provided: ${FIRST}` } } };

async function withCommand(command = 'pwd >> "$HOME/runs"; cat "$HOME/vault"', more = {}) {
  const box = await sandbox({ env: { AGENT_MODEL: "lab/m" }, files: { "../home/vault": `${FIRST}\r\nuser: me\n` } });
  box.configure({ providers: { lab: { base_url: box.server.url, api_key_command: command, ...more } } });
  return { ...box, runs: () => box.read("../home/runs").trim().split("\n") };
}

test("the command runs once, outside the working folder, and its key is masked", async () => {
  const box = await withCommand();
  box.write("notes.txt", `key ${FIRST}`);
  box.server.script = [call("read_file", { path: "notes.txt" }), "Done."];
  expect((await box.ask(`Is ${FIRST} in there?`)).code).toBe(0);
  expect(box.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${FIRST}`, `Bearer ${FIRST}`]);
  expect(box.runs()).toEqual([expect.stringContaining("agent-key-")]);
  expect(box.requests[1].results[0]).toContain("key [redacted]");
  expect(box.read(box.logPath())).not.toContain(FIRST);
});

test("a refused key is renewed in mid-turn, and both keys stay masked", async () => {
  const box = await withCommand();
  box.write("notes.txt", `${FIRST} ${SECOND}`);
  const expire = () => {
    box.write("../home/vault", SECOND);
    return REFUSAL;
  };
  box.server.script = [
    expire,
    call("read_file", { path: "notes.txt" }, { pieces: [...SECOND] }),
    { pieces: [...`It is ${SECOND}`] },
  ];
  const { code, stdout, stderr } = await box.ask("go");
  expect(code).toBe(0);
  expect(box.runs()).toHaveLength(2);
  expect(box.requests[2].headers.authorization).toBe(`Bearer ${SECOND}`);
  expect(stdout).toContain("It is [redacted]");
  expect(stdout + stderr + box.read(box.logPath()) + box.requests[2].text).not.toContain("made-up-");
});

test("the same key is not sent again after a refusal", async () => {
  const box = await withCommand();
  box.server.script = [REFUSAL];
  const { stderr } = await box.ask("go");
  expect(stderr).toContain("Check providers.lab.api_key_command");
  expect(stderr).not.toContain(FIRST);
  expect(box.requests).toHaveLength(1);
});

test("commands that need no key do not run it, and doctor and models do", async () => {
  const box = await withCommand();
  for (const args of [["usage"], ["config"], ["ask", "--dry-run", "hi"], ["watch", "--once"]])
    expect((await box.run(args)).code).toBe(0);
  expect(box.exists("../home/runs")).toBe(false);
  box.server.routes = {
    "/v1/models": (_, { headers }) => ({ data: headers.authorization === `Bearer ${FIRST}` ? [{ id: "m" }] : [] }),
  };
  expect((await box.run(["models"])).stdout).toContain("lab/m");
  expect((await box.run(["doctor"])).stdout).toContain("ok    key: printed by providers.lab.api_key_command");
  expect(box.runs()).toHaveLength(2);
});

test.each([
  ['cat "$HOME/vault"; echo The vault is locked >&2; exit 3', "exited with 3: The vault is locked"],
  [["no-such-manager", "show"], "no-such-manager"],
  [["true"], "printed no key"],
])("a failing command tells why, and nothing is stored: %s", async (command, words) => {
  const box = await withCommand(command);
  const { code, stderr } = await box.ask("go");
  expect(code).toBe(2);
  expect(stderr).toContain(words);
  expect(stderr).not.toContain(FIRST);
  expect(box.exists(box.logPath())).toBe(false);
  expect((await box.run(["doctor"])).stdout).toContain("FAULT key: providers.lab.api_key_command");
});

test("Ctrl-C ends a command that hangs", async () => {
  const box = await withCommand('sleep 100 & echo $! > "$HOME/runs"; wait');
  const run = box.start(["ask", "go"]);
  const pid = await until(() => box.exists("../home/runs") && Number(box.runs()[0]));
  run.child.kill("SIGINT");
  expect((await run.done).stderr).toContain("Interrupted");
  await until(() => !isRunning(pid));
});

test("a key and a command together are an error", async () => {
  const box = await withCommand("true", { api_key: FIRST });
  const { code, stderr } = await box.ask("go");
  expect(code).toBe(2);
  expect(stderr).toContain("has both api_key and api_key_command");
});

/** An endpoint with this key command, for several requests in this process. */
async function inProcess(command) {
  const box = await withCommand();
  const keyCommand = { command: `echo run >> "$HOME/runs"; ${command}`, env: box.env };
  return { box, endpoint: endpointFor({ keyCommand }) };
}
const outcomes = (requests) => Promise.all(requests.map((request) => request.catch((error) => error.message)));

test("requests at the same time share one failing run, and a later request tries again", async () => {
  const { box, endpoint } = await inProcess("echo locked >&2; exit 1");
  const errors = await outcomes([1, 2, 3].map(() => commandKey(endpoint)));
  expect(errors).toEqual(Array(3).fill(expect.stringContaining("locked")));
  expect(box.runs()).toHaveLength(1);
  await expect(commandKey(endpoint)).rejects.toThrow("locked");
  expect(box.runs()).toHaveLength(2);
});

test.each([
  ["fails", "", "printed no key"],
  ["gives the same key", FIRST, "refused"],
  ["gives a new key", SECOND, SECOND],
])("requests that are refused one after the other share a renewal that %s", async (_, vault, outcome) => {
  const { box, endpoint } = await inProcess('cat "$HOME/vault"');
  await commandKey(endpoint);
  box.write("../home/vault", vault);
  const requestAfter = (earlier) =>
    withCommandKey(endpoint, endpoint.keyCommand, undefined, async (key) => {
      await earlier?.catch(() => {});
      if (key === FIRST) throw new ProviderError("refused", { errorClass: "auth", detail: "" });
      return key;
    });
  const first = requestAfter();
  expect(await outcomes([first, requestAfter(first)])).toEqual(Array(2).fill(expect.stringContaining(outcome)));
  expect(box.runs()).toHaveLength(2);
});

test("stopping one request neither fails nor holds up another that waits for the same key", async () => {
  const { box, endpoint } = await inProcess('until [ -e "$HOME/unlocked" ]; do sleep 0.05; done; cat "$HOME/vault"');
  const [starter, waiter] = [new AbortController(), new AbortController()];
  const [started, waiting, patient] = [starter.signal, waiter.signal, undefined].map((signal) =>
    commandKey(endpoint, signal),
  );
  waiter.abort(new Error("the waiter stopped"));
  await expect(waiting).rejects.toThrow("the waiter stopped");
  starter.abort(new Error("the starter stopped"));
  await expect(started).rejects.toThrow("the starter stopped");
  box.write("../home/unlocked", "");
  expect(await patient).toBe(FIRST);
});
