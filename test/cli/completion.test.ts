import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { quoteForBash, splitBashLine } from "../../src/cli/completion/bash-words.ts";
import { KEY } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

/** The lines that a Tab gets at the end of this line. */
async function linesFor(box, line) {
  const { code, stdout, stderr } = await box.run(["__complete", "fish", "--", ...line.split(" ")]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout.split("\n").slice(1, -1);
}
const offered = async (box, line) => (await linesFor(box, line)).map((each) => each.split("\t")[0]);

test("a wrong or missing shell is an error that names the shells", async () => {
  const box = await sandbox();
  for (const args of [[], ["powershell"], ["constructor"]])
    expect(await box.run(["completion", ...args])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("agent completion bash|zsh|fish"),
    });
});

test("the commands are those of --help", async () => {
  const box = await sandbox();
  const [, listed] = (await box.run(["--help"])).stdout.split("Commands:");
  expect(await offered(box, "")).toEqual(listed.match(/(?<=^ {2})\w+/gm));
  expect(await offered(box, "help ")).toContain("ask");
  expect(await offered(box, "help completion ")).toEqual([]);
  expect(await offered(box, "jobs ")).toEqual(["list", "add", "cancel", "help"]);
  expect((await box.run(["_complete"])).stderr).not.toContain("__complete");
});

test("options follow the command, also a default one, and end at --", async () => {
  const box = await sandbox();
  expect(await offered(box, "--")).toEqual(expect.arrayContaining(["--version", "--auto"]));
  expect(await offered(box, "sessions --")).toEqual(["--session", "--json", "--config", "--help"]);
  expect(await offered(box, "ask hello --")).toContain("--dry-run");
  expect(await offered(box, "ask -t")).toContain("-t");
  expect(await offered(box, "ask -yt ")).toContain("xhigh");
  expect(await offered(box, "ask -tlow ")).toEqual([]);
  expect(await offered(box, "ask --system -t ")).toEqual([]);
  expect(await offered(box, "ask -- -t ")).toEqual([]);
  expect(await offered(box, "--auto ")).toEqual([]);
});

test("models come from the config, from recent use and from the table, and no server is asked", async () => {
  const box = await sandbox({ config: { providers: { lab: { base_url: "http://127.0.0.1:1/v1" } } } });
  await box.ask("-m", "custom/llama3:8b", "hello");
  const first = await offered(box, "-m ");
  expect(first).toEqual(expect.arrayContaining(["custom/m", "custom/llama3:8b", "lab", "anthropic", "demo"]));
  expect(first.length).toBeLessThan(30);
  expect(await offered(box, "-m anth")).toContain("anthropic/claude-sonnet-5-6");
  expect(await offered(box, "-m anth")).not.toContain("anthropic");
  expect(box.requests).toHaveLength(1);
});

test("stored names are offered, from the session and the config that the line names, and nothing changes", async () => {
  const box = await sandbox({
    files: {
      "../home/other.yaml": "agents: {templates: {critic: {name: critic, system_prompt: Be hard.}}}",
      "../agent/memory/team.md": "",
    },
    script: () => ({ calls: [{ name: "write_file", args: { path: "f", content: "x" } }] }),
  });
  await box.run(["agents", "spawn", "-s", "work", "--template", "critic", "--config", "../home/other.yaml"]);
  await box.ask("-s", "paused", "write it");
  const [pause] = await box.json("pending");
  const [turn] = await box.json("history", "-s", "paused");
  const job = await box.json("jobs", "add", "--in", "1d", `check\n\x1b[2J ${KEY}`);
  const state = () =>
    readdirSync(box.root, { recursive: true })
      .map((name) => `${name} ${statSync(join(box.root, name)).mtimeMs}`)
      .filter((line) => !line.startsWith("agent/cache") && !line.startsWith("agent "));
  const before = state();

  expect(await offered(box, "sessions remove ")).toEqual(["paused", "work"]);
  expect(await offered(box, "sessions remove work ")).toEqual([]);
  expect(await offered(box, "agents send --session=work ")).toEqual(["critic"]);
  expect(await offered(box, "agents remove -swork ")).toEqual(["critic"]);
  expect(await offered(box, "agents remove ")).toEqual([]);
  expect(await offered(box, "agents spawn --config ~/other.yaml --template ")).toEqual(["critic"]);
  expect(await offered(box, "memory --memory ")).toEqual(["team"]);
  expect(await offered(box, "approve ")).toEqual([pause.id]);
  expect(await linesFor(box, "sessions fork -s paused --at ")).toEqual([`${turn.id}\twrite it`]);
  expect(await linesFor(box, "jobs cancel ")).toEqual([`${job.id}\tcheck ␛[2J [redacted]`]);
  expect(state()).toEqual(before);
});

test("a broken config prints nothing, and what needs no config is still offered", async () => {
  const box = await sandbox({ config: "model: [", log: [] });
  expect(await offered(box, "ask -s ")).toEqual(["default"]);
  expect(await offered(box, "ask -m ")).toContain("ollama");
  expect(await offered(box, "agents spawn --template ")).toEqual([]);
  expect(await offered(box, "agents send ")).toEqual([]);
});

test("a name with a control code is not offered", async () => {
  const box = await sandbox({ config: { agents: { templates: { "a\nb": "x", "c\x1b[2J": "x", fine: "x" } } } });
  expect(await offered(box, "agents spawn --template ")).toEqual(["fine"]);
});

test("a bash line is split without its quotes and redirections", () => {
  expect(splitBashLine(`agent ask 'a b'"c\\"" <in 2> err '' d\\ e \\\n "f`)).toEqual({
    words: ["agent", "ask", 'a bc"', "", "d e", "f"],
    openQuote: '"',
    isRedirection: false,
  });
  expect(splitBashLine("agent export > ou").isRedirection).toBe(true);
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), (text) => {
      expect(splitBashLine(quoteForBash(text, undefined)).words).toEqual([text]);
    }),
  );
});
