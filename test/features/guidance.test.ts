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
