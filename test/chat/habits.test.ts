import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { call, startFakeServer } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const [ENTER, TAB, UP, CTRL_O] = ["\r", "\t", "\x1b[A", "\x0f"];
const skill = (name, body, more = "") => ({
  [`.agents/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: About ${name}\n${more}---\n${body}\n`,
});
const FOR_PERSON = "disable-model-invocation: true\n";
const lastMessage = (box) => box.requests.at(-1).body.messages.at(-1).content;
const read = (path) => ({ name: "read_file", args: { path } });
const search = (pattern, more) => ({ name: "search_files", args: { pattern, ...more } });

async function chatIn(box, args = []) {
  const terminal = openTerminal(box, args);
  await terminal.sees("custom/m");
  /** Types a line, and waits for what it should lead to. */
  terminal.enter = async (line, wanted) => {
    await terminal.type(line, ENTER);
    await terminal.sees(wanted);
  };
  return terminal;
}

test("agent chat sends its words as the first message, and a bare word is still no command", async () => {
  const box = await sandbox({ script: ["Hello."] });
  await (await chatIn(box, ["chat", "first", "message"])).sees(/› first message\n\nHello\./);
  expect(lastMessage(box)).toContain("first message");
  expect((await box.run(["mistyped"])).stderr).toContain('"mistyped" is not a command');
});

test("only an empty chat hints at what to try", async () => {
  const box = await sandbox({ files: skill("release", "Ship it.") });
  await (await chatIn(box)).sees(/Try.*\/release/s);
  await box.ask("hello");
  expect((await chatIn(box)).text()).not.toContain("Try");
});

test("a skill is a command with completion, and the transcript shows what was typed", async () => {
  const box = await sandbox({ files: skill("fix-bug", "BODY fix $ARGUMENTS now", FOR_PERSON), script: ["Fixed."] });
  const terminal = await chatIn(box);
  await terminal.type("/fix-");
  await terminal.sees(/\/fix-bug +About fix-bug/);
  await terminal.type(TAB);
  await terminal.enter("$& {{folder}} $ARGUMENTS", "Fixed.");
  expect(lastMessage(box)).toContain("BODY fix $& {{folder}} $ARGUMENTS now");

  const reopened = await chatIn(box);
  await reopened.type(UP);
  await reopened.sees(/(\/fix-bug \$& \{\{folder\}\} \$ARGUMENTS.*){2}/s);
  expect(terminal.text() + reopened.text()).not.toContain("BODY");
});

test("arguments follow a skill that has no place for them, and a built-in command wins", async () => {
  const box = await sandbox({ files: { ...skill("review", "Look."), ...skill("help", "Never.") }, script: ["Done."] });
  const terminal = await chatIn(box, ["chat", "/Review the parser"]);
  await terminal.sees("Done.");
  expect(lastMessage(box)).toMatch(/Look\..*\n\nthe parser$/s);
  await terminal.enter("/help", /\/quit.*\/review +About review/s);
  await terminal.enter("/reveiw", 'Did you mean "/review"?');
  expect(box.requests).toHaveLength(1);
});

test("after a summary the model is told of the skill, and may read its file", async () => {
  const box = await sandbox();
  box.write("../home/.agents/skills/ship/SKILL.md", `---\nname: ship\n${FOR_PERSON}---\nBODY\n`);
  const file = box.path("../home/.agents/skills/ship/SKILL.md");
  box.server.script = [
    "First. ".repeat(400),
    "Second.",
    "Third.",
    "A summary.",
    call("read_file", { path: file }),
    "Ok.",
  ];
  await (await chatIn(box, ["chat", "/ship"])).sees("First.");
  await box.ask("two");
  await box.ask("three");
  await box.run(["compact"]);
  await box.ask("go on");
  expect(box.requests.at(-2).body.messages[1].content).toContain(`cover): ship (${file})`);
  expect(lastMessage(box)).toContain("BODY");
});

test("reads and searches fold into one line, errors stay, and any output opens", async () => {
  const box = await sandbox({
    files: { "a.txt": "alpha\nneedle\n", "b.txt": "beta\nneedle\n" },
    script: [
      { calls: [read("a.txt"), read("b.txt")], reasoning: "Briefly." },
      { calls: [search("needle", { context: 1 }), read("gone.txt"), search("absent")] },
      "Done.",
    ],
  });
  const terminal = await chatIn(box);
  await terminal.enter("go", "Done.");
  expect(terminal.text()).toMatch(
    /✓ Read 2 files, searched once \(2 results\).*\n✗ read_file gone\.txt.*\n.*does not exist.*\n(.*\n)?· search_files absent · nothing found\n/,
  );
  expect(terminal.text()).not.toMatch(/\dms|Thought/);
  await terminal.type(CTRL_O);
  await terminal.enter("a.txt", /read_file a\.txt ──\nalpha\nneedle/);
  await (await chatIn(box)).sees("Read 2 files, searched once");
});

test("the person's own command is shown whole, and any cut says how to see the rest", async () => {
  const box = await sandbox({ script: [call("shell", { command: "seq 701 720" }), "Done."] });
  const terminal = await chatIn(box, ["--yes"]);
  await terminal.enter("!seq 101 130", /101\n(.*\n){28} *130/);
  await terminal.enter("!seq 1001 1200", /1001\n.*… 152 more lines \(Ctrl\+O\)\n.*1200/s);
  await terminal.type(CTRL_O, CTRL_O);
  await terminal.sees("1100");
  await terminal.enter("go", /… 17 more lines \(Ctrl\+O\)\n +718/);
});

test("/model lists every provider that is set up, without waiting for a slow or a dead one", async () => {
  const [other, dead] = [await startFakeServer({ models: [{ id: "big" }] }), await startFakeServer()];
  const held = [];
  const slow = createServer((_, response) => held.push(response));
  await new Promise((listening) => slow.listen(0, "127.0.0.1", () => listening(undefined)));
  dead.close();
  onTestFinished(() => {
    other.close();
    slow.close().closeAllConnections();
  });
  const providers = {
    other: { base_url: other.url },
    dead: { base_url: dead.url },
    slow: { base_url: `http://127.0.0.1:${Object(slow.address()).port}/v1` },
  };
  const terminal = await chatIn(await sandbox({ config: { providers } }));
  await terminal.enter("/model", /❯ custom\/m\n +other\/big\n +slow\/… +has not answered yet/);
  expect(terminal.text()).toContain("dead lists no models");
  expect(terminal.text()).not.toMatch(/ollama|openai/);
  await terminal.type("slow", ENTER);
  (await until(() => held[0])).end(JSON.stringify({ data: [{ id: "late" }] }));
  await terminal.sees("slow/late");
  await terminal.enter("late", "now uses slow/late");
});

test("/thinking offers the default, and opens on the current level", async () => {
  const terminal = await chatIn(await sandbox());
  await terminal.enter("/thinking", "❯ default");
  await terminal.enter("high", "Thinking is high");
  await terminal.enter("/thinking", "❯ high");
});

test("/thinking default sets the configured level aside", async () => {
  const terminal = await chatIn(await sandbox({ config: { thinking: "high" } }));
  await terminal.enter("/thinking default", "Thinking is the provider's default");
});

test("moving the cursor in a list's field keeps the selected item", async () => {
  const terminal = openTerminal(await sandbox(), ["chat", "/mode"]);
  await terminal.sees("❯ ask");
  await terminal.type("\x1b[D", "\r");
  await terminal.sees("This chat is in ask mode.");
});

test("a reopened chat and an export show the person's own commands without the wrapper for the model", async () => {
  const box = await sandbox();
  const first = await chatIn(box);
  await first.enter("!echo $((6 * 7))", /✓ shell/);
  await first.enter("!exit 3", /✗ shell/);
  const second = await chatIn(box);
  await second.sees(/› !echo .*\n\n✓ shell echo .*\n {2}42\n\n› !exit 3\n\n✗ shell exit 3/);
  expect(second.text()).not.toContain("output>");
  expect((await box.run(["export"])).stdout).toContain("```\n$ echo $((6 * 7))\n42\n```");
});
