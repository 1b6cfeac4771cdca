import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";

test("skills: listed in the prompt, loaded by the tool, with their files readable; a broken one is one warning", async () => {
  const files = {
    "../home/.agents/skills/pdf/skill.md":
      "\ufeff---\r\nName: pdf\r\ndescription: Use when: the user has a PDF #1\r\n---\r\nStep one.\r\n",
    "../home/.agents/skills/pdf/forms.md": "the forms",
    "../agent/more/notes/SKILL.md": "---\ndescription: >\n  Takes\n  notes.\n---\nBody",
    ".agents/skills/broken/SKILL.md": "no front matter",
    "../elsewhere/SKILL.md": "---\ndescription: outside\n---\n",
  };
  const box = await sandbox({ files, config: { skills: ["more"] } });
  symlinkSync("../../../elsewhere", box.path(".agents/skills/linked"));
  box.server.script = [
    call("load_skill", { name: "pdf" }),
    ({ last }) => call("read_file", { path: `${/in (\/\S+),/.exec(last.text)[1]}/forms.md` }),
  ];
  const { stderr } = await box.ask("go");
  expect(stderr.match(/Skipped the skill .*/g)).toEqual([
    expect.stringContaining("broken"),
    expect.stringContaining("outside the repository"),
  ]);
  expect(box.requests[0].system).toContain("- notes: Takes notes.\n- pdf: Use when: the user has a PDF #1\n");
  expect(box.requests[0].system).not.toContain("Step one");
  expect(box.requests[2].results).toEqual([expect.stringMatching(/^Step one\./), "the forms"]);
});

test("AGENTS.md: beside the config, then from the root down; capped; never through a link that leads outside", async () => {
  const files = {
    "../agent/AGENTS.md": "rule-own",
    "../AGENTS.md": "rule-above",
    ".git/HEAD": "",
    "AGENTS.md": "\ufeffrule-root\r\n",
    "a/b/agents.md": `rule-deep\n${"x\n".repeat(30_000)}rule-end`,
  };
  const box = await sandbox({ files });
  symlinkSync("../../AGENTS.md", box.path("a/AGENTS.md"));
  const { stderr } = await box.run(["ask", "hi"], { cwd: box.path("a/b") });
  expect(box.requests[0].system.match(/rule-\w+/g)).toEqual(["rule-own", "rule-root", "rule-deep"]);
  expect(stderr).toMatch(/outside the repository[\s\S]*first 32 KB/);
});

test.each([
  "description:\n  Use when: a\n  and b",
  'description: "Use when: a and b"\nargument-hint: [x] [y]',
  "compatibility: Needs: git\ndescription: |\n  Use when: a\n\n  and b",
])("the front matter %j loads", async (lines) => {
  const box = await sandbox({ files: { ".agents/skills/s/SKILL.md": `---\n${lines}\n---\n` } });
  expect([(await box.ask("hi")).stderr, box.requests[0].system]).toEqual([
    "",
    expect.stringContaining("- s: Use when: a and b\n"),
  ]);
});

const rulesIn = (value) => JSON.stringify(value).match(/rule-[a-z]+/g) ?? [];
const read = (path) => call("read_file", { path });

test("CLAUDE.md counts where there is no AGENTS.md, and imports only what may be read, once", async () => {
  const files = {
    ".git/HEAD": "",
    "AGENTS.md": "rule-root",
    "CLAUDE.md": "@AGENTS.md rule-unused",
    "a/CLAUDE.md":
      "\ufeffrule-a\r\n@../AGENTS.md\r\nSee @style.md. `@code.md` @types/node\r\n@.env @../../out.md @kept.md",
    "a/style.md": "rule-style @CLAUDE.md",
    "a/code.md": "rule-code",
    "a/.env": "rule-secret",
    "a/kept.md": "rule-denied",
    "../out.md": "rule-outside",
    "a/b/.claude/CLAUDE.md": "rule-b",
  };
  const box = await sandbox({ files, config: { permissions: { deny: ["read_file(../kept.md)"] } } });
  symlinkSync("../../AGENTS.md", box.path("a/b/CLAUDE.md"));
  const { stderr } = await box.run(["ask", "hi"], { cwd: box.path("a/b") });
  expect(rulesIn(box.requests[0].system)).toEqual(["rule-root", "rule-a", "rule-style", "rule-b"]);
  expect(stderr).toMatch(/secrets[\s\S]*outside the repository[\s\S]*the rules/);
});

test.each(["true", '"true"', "Yes", "TRUE # by hand"])(
  ".claude/skills count, but not one with disable-model-invocation: %s",
  async (value) => {
    const skill = (flag) => `---\ndescription: d\ndisable-model-invocation: ${flag}\n---\nrule-body`;
    const files = {
      ".claude/skills/deploy/SKILL.md": skill(value),
      ".claude/skills/near/SKILL.md": skill("false"),
      "../home/.claude/skills/far/SKILL.md": skill("no"),
    };
    const box = await sandbox({ files });
    box.server.script = [call("load_skill", { name: "deploy" })];
    await box.ask("go");
    expect(box.requests[0].system).not.toContain("deploy");
    expect(box.requests[1].results).toEqual([expect.stringContaining("The skills are: far, near.")]);
  },
);

const nested = {
  "a/AGENTS.md": "rule-a",
  "a/b/CLAUDE.md": "rule-b",
  "a/b/x": "x",
  "a/y": "y",
  "c/AGENTS.md": "rule-c",
};

test("instructions further down come once, with the first touch, and only a notice shows", async () => {
  const box = await sandbox({ files: nested });
  box.server.script = [
    { calls: [...read("a/b/x").calls, ...read("a/y").calls] },
    call("write_file", { path: "c/new/z", content: "z" }),
  ];
  const { stdout, stderr } = await box.ask("go", "--yes");
  expect(box.requests[2].results.map(rulesIn)).toEqual([["rule-a", "rule-b"], [], ["rule-c"]]);
  expect(stderr).toContain("Following a/AGENTS.md.");
  expect(rulesIn(stdout + stderr)).toEqual([]);
  box.server.script = [call("search_files", { path: "a/b" })];
  await box.ask("again");
  expect(rulesIn(box.requests.at(-1).results)).toEqual(["rule-a", "rule-b", "rule-c"]);
  expect(box.requests.at(-1).system).toBe(box.requests[0].system);
});

test.each([["undo"], ["new"], ["compact"]])("they come again after %s", async (command) => {
  const box = await sandbox({ files: nested });
  box.server.script = [read("a/y")];
  await box.ask("go");
  if (command === "compact") box.write(box.logPath(), `${box.read(box.logPath())}{"kind":"summary","text":"s"}\n`);
  else await box.run([command]);
  box.server.script = [call("search_files", { path: "a" })];
  await box.ask("again");
  expect(box.requests.at(-1).results.map(rulesIn)).toEqual([["rule-a"]]);
});

test("they stay whole when the output that they came with becomes a pointer", async () => {
  const box = await sandbox({ files: { ...nested, "a/y": "long line\n".repeat(200) } });
  box.server.script = [read("a/y")];
  await box.ask("go");
  const marker = { kind: "pointers", before: { turn: box.entries()[0].id, round: 1 } };
  box.write(box.logPath(), `${box.read(box.logPath())}${JSON.stringify(marker)}\n`);
  box.server.script = [read("a/y")];
  await box.ask("again");
  const { results } = box.requests.at(-1);
  expect(results[0]).not.toContain("long line");
  expect(results.map(rulesIn)).toEqual([["rule-a"], []]);
});

test("they are capped, and never come against a rule or from outside", async () => {
  const files = {
    ...nested,
    "a/b/CLAUDE.md": `rule-b\n${"x\n".repeat(30_000)}rule-end`,
    "../out.md": "rule-out",
    "d/x": "",
  };
  const box = await sandbox({ files, config: { permissions: { deny: ["read_file(a/AGENTS.md)", "read_file(c/x)"] } } });
  symlinkSync("../../out.md", box.path("d/AGENTS.md"));
  box.server.script = [read("a/b/x"), read("d/x"), read("c/x")];
  await box.ask("go");
  expect(box.requests.at(-1).results.map(rulesIn)).toEqual([["rule-b"], [], []]);
});

test("a small window gets as much of them as leaves room to work", async () => {
  const files = { "a/AGENTS.md": `rule-a\n${"some words\n".repeat(2900)}rule-end`, "a/y": "long line\n".repeat(3000) };
  const box = await sandbox({ files, config: { providers: { custom: { context_tokens: 6000 } } } });
  box.server.script = [read("a/y")];
  const { code, stderr } = await box.ask("go");
  expect(code, stderr).toBe(0);
  expect(stderr).toContain("Only the first");
  expect(rulesIn(box.requests.at(-1).results)).toEqual(["rule-a"]);
});

test("a long run of backticks in CLAUDE.md does not hold up the turn or hide an import", async () => {
  const files = { "CLAUDE.md": `${"`".repeat(16_000)} ${"a".repeat(15_000)} @style.md`, "style.md": "Use tabs." };
  const box = await sandbox({ files });
  await box.ask("hi");
  expect(box.requests[0].system).toContain("Use tabs.");
});

test("a skills folder that cannot exist is a warning", async () => {
  const box = await sandbox({ config: { skills: ["config.yaml/skills"] } });
  expect(await box.ask("hi")).toMatchObject({ code: 0, stderr: expect.stringContaining("does not exist") });
});

test("a linked skill from outside the repository counts once the config names its folder", async () => {
  const files = { "../elsewhere/SKILL.md": "---\ndescription: Linked in.\n---\n", ".agents/skills/README": "" };
  const box = await sandbox({ files, config: { skills: ["../work/.agents/skills"] } });
  symlinkSync("../../../elsewhere", box.path(".agents/skills/linked"));
  await box.ask("hi");
  expect(box.requests[0].system).toContain("linked: Linked in.");
});
