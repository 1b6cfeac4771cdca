// Runs the code blocks of docs/recipes.md as they stand. The blocks that turn a system's timer on are not run.
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { BIN, KEY, ROOT, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const SECTIONS = readFileSync(join(ROOT, "docs/recipes.md"), "utf8").split(/^#{2,} /m);
const WRONG_KEY = { status: 401, body: { error: { message: "bad key" } } };

/** The code blocks under a heading. */
function blocksOf(heading) {
  const section = SECTIONS.find((text) => text.startsWith(`${heading}\n`));
  if (!section) throw new Error(`docs/recipes.md has no heading "${heading}".`);
  return [...section.matchAll(/^```\w+\n(.*?)^```$/gms)].map((match) => match[1]);
}

/** A sandbox with `agent` on its PATH. */
async function installed(settings) {
  const box = await sandbox(settings);
  mkdirSync(box.path("../my bin"));
  symlinkSync(BIN, box.path("../my bin/agent"));
  box.env.PATH = `${box.path("../my bin")}:${box.env.PATH}`;
  return box;
}

const sh = (box, code) => box.run([code], { command: ["/bin/sh", "-c"] });

function saveProgram(box, path, code) {
  box.write(path, code);
  chmodSync(box.path(path), 0o755);
}

/** A repository with the hook and a staged file. Its editor adds a line to the message. */
async function repository(script) {
  const box = await installed({
    script,
    files: { "cart.js": "const total = 0;\n", "../home/.gitconfig": "[user]\nname = t\nemail = t@example.com\n" },
    env: { GIT_EDITOR: "echo Typed by hand >>" },
  });
  await sh(box, "git init -q && git add .");
  saveProgram(box, ".git/hooks/prepare-commit-msg", blocksOf("Draft commit messages with a git hook")[0]);
  return box;
}

const commit = (box, options = "") => sh(box, `git commit -q ${options} && git log -1 --format=format:%B`);

test("the hook puts a draft of the staged change in the editor", async () => {
  const draft = "Add 100%s of `the` $(cart) \\n";
  const box = await repository([draft]);
  expect(await commit(box)).toMatchObject({ code: 0, stdout: `${draft}\n\nTyped by hand\n`, stderr: "" });
  expect(box.requests[0].text).toContain("+const total = 0;");
});

test("the hook leaves a given message alone", async () => {
  const box = await repository([]);
  expect(await commit(box, "-m Mine")).toMatchObject({ code: 0, stdout: "Mine\n" });
  expect(box.requests).toEqual([]);
});

test.each([
  ["fails", WRONG_KEY],
  ["never answers", { raw() {} }],
])("a commit goes through when the model %s", async (_, reply) => {
  const box = await repository(() => reply);
  expect(await commit(box)).toMatchObject({
    code: 0,
    stdout: "Typed by hand\n",
    stderr: expect.stringContaining("no draft"),
  });
});

const [BATCH] = blocksOf("Run a batch over many files");

test("the batch takes odd names, several at once", async () => {
  const names = ["a b", 'it\'s "x"', "-n", "two\nlines", "$(touch oops)", "é*\\"].map((name) => `notes/${name}.txt`);
  const box = await installed({
    files: Object.fromEntries(names.map((name, index) => [name, `note ${index}`])),
    async script({ text }) {
      await until(() => box.requests.length > 1);
      return `About ${/note \d/.exec(text)[0]}`;
    },
  });
  expect(await sh(box, BATCH)).toMatchObject({ code: 0, stderr: "" });
  expect(names.map((name) => box.read(`${name}.summary`))).toEqual(names.map((_, index) => `About note ${index}\n`));
  expect(readdirSync(box.work)).toEqual(["notes"]);
});

test("a batch names the file that failed, and a second run does only that file", async () => {
  const box = await installed({
    files: { "notes/a.txt": "apples", "notes/b.txt": "bananas" },
    script: ({ text }) => (text.includes("apples") ? WRONG_KEY : "Fruit"),
  });
  const first = await sh(box, BATCH);
  expect(first.code).not.toBe(0);
  expect(first.stderr).toContain("Failed: notes/a.txt");
  expect(readdirSync(box.path("notes")).sort()).toEqual(["a.txt", "b.txt", "b.txt.summary"]);

  box.server.script = ["Apples"];
  expect((await sh(box, BATCH)).code).toBe(0);
  expect(box.read("notes/a.txt.summary")).toBe("Apples\n");
  expect(box.requests).toHaveLength(3);
});

test("the schema recipe prints a checked answer, or fails with no output", async () => {
  const [recipe] = blocksOf("Get an answer as JSON");
  const box = await installed({
    files: { "report.txt": "Checkout crashes." },
    script: ['{"severity":"awful","title":"x"}', '{"severity":"high","title":"Checkout fails"}', WRONG_KEY],
  });
  expect(await sh(box, recipe)).toMatchObject({ code: 0, stdout: "high: Checkout fails\n" });
  expect(box.requests[0].text).toContain("Checkout crashes.");
  expect(await sh(box, recipe)).toMatchObject({ code: 1, stdout: "" });
});

test("the events recipe prints what the guide shows, and keeps the exit code", async () => {
  const [recipe, shown] = blocksOf("Report what the agent did");
  const box = await installed({
    files: { "src/cart.js": "// TODO: tax\n" },
    script: [call("search_files", { pattern: "TODO" }), "One is left, in src/cart.js.", WRONG_KEY],
  });
  saveProgram(box, "../report", recipe);
  const { code, stdout } = await sh(box, "../report");
  expect(code).toBe(0);
  expect(stdout.replace(/\d+/g, "N")).toBe(shown.replace(/\d+/g, "N"));
  expect(await sh(box, "../report")).toMatchObject({ code: 1, stdout: expect.stringMatching(/^failed: .*bad key/) });
});

/** A home after steps 1 and 2 of the scheduled check, on a disk that is this full. */
async function scheduledCheck(percent) {
  const [config] = blocksOf("1. Describe the check");
  // This is the only provider whose address `asTimer` points at the fake server.
  expect(config).toMatch(/^model: anthropic$/m);
  const box = await installed({
    files: { "../home/.config/agent/config.yaml": config, "../home/.secrets/anthropic": `${KEY}\n` },
    script: ["Only 5 GB are left."],
  });
  saveProgram(box, "../my bin/df", `#!/bin/sh\necho Filesystem\necho /dev/disk 100 95 5 ${percent}% /\n`);
  await sh(box, blocksOf("2. Write a script for the timer")[0]);
  return box;
}

/** Runs a program with no more environment than a timer gives, apart from the fake server's address. */
const asTimer = (box, ...words) =>
  box.run(words, {
    command: ["/usr/bin/env", "-i", `HOME=${box.env.HOME}`, `ANTHROPIC_BASE_URL=${box.server.origin}`],
    cwd: "/",
  });

test("the check asks no model while the disk has room", async () => {
  const box = await scheduledCheck(40);
  const [, command, shown] = /^\$ env -i HOME="\$HOME" (.*)\n\S+ \S+ (.*)/.exec(
    blocksOf("2. Write a script for the timer")[1],
  );
  expect((await asTimer(box, "/bin/sh", "-c", command)).stdout).toContain(shown);
  expect(box.requests).toEqual([]);
});

/** Each follows the guide for one timer, and gives the command that the timer would run. */
const TIMERS = {
  async systemd(box) {
    await sh(box, blocksOf("3a. Start it with systemd")[0]);
    const [, line] = /^ExecStart=(.*)/m.exec(box.read("../home/.config/systemd/user/agent.service"));
    return line.split(" ").map((word) => word.replace("%h", box.env.HOME));
  },
  cron: () => ["/bin/sh", "-c", blocksOf("3b. Start it with cron")[0].replace(/^(\S+ ){5}/, "")],
  async launchd(box) {
    await sh(box, blocksOf("3c. Start it with launchd")[0]);
    const [, list] = /ProgramArguments<\/key><array>(.*?)<\/array>/s.exec(box.read("turnlog.watch.plist"));
    return [...list.matchAll(/<string>(.*?)<\/string>/g)].map((match) => match[1]);
  },
};

test.each(Object.keys(TIMERS))("the command that %s runs puts a full disk in the inbox", async (timer) => {
  const box = await scheduledCheck(95);
  expect(await asTimer(box, ...(await TIMERS[timer](box)))).toMatchObject({ code: 0, stderr: "" });
  expect(box.requests[0].text).toContain("95%");
  expect(box.requests[0].headers["x-api-key"]).toBe(KEY);
  expect((await asTimer(box, process.execPath, BIN, "inbox")).stdout).toContain("Only 5 GB are left.");
});
