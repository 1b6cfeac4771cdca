import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plainTurns, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const [ESC, ENTER, TAB, CLEAR] = ["\x1b", "\r", "\t", "\x15"];
const sessions = (box) => readdirSync(join(box.home, "sessions")).filter((name) => existsSync(box.logPath(name)));

async function chatIn(box, options, args = []) {
  const terminal = openTerminal(box, args, options);
  await terminal.sees("custom/m · ");
  /** Types a line, and waits for what it should lead to. */
  terminal.enter = async (line, wanted) => {
    await terminal.type(line, ENTER);
    await terminal.sees(wanted);
  };
  terminal.sent = async (line) => {
    const before = box.requests.length;
    await terminal.type(line, ENTER);
    await until(() => box.requests.length > before, terminal.text);
    await terminal.sees("Ask anything");
    return JSON.stringify(box.requests[before].body);
  };
  return terminal;
}

test("/resume reopens a closed conversation as a fork, and returns to that fork the next time", async () => {
  const box = await sandbox();
  await box.ask("Fix the login page");
  await box.run(["new"]);
  await box.ask("Plan the trip");
  const terminal = await chatIn(box);
  await terminal.enter(
    "/resume",
    /Plan the trip +now · current · default\n +Fix the login page +now · closed · default/,
  );
  await terminal.enter("login", /› Fix the login page\n.*reopened as a copy/s);
  const request = await terminal.sent("go on");
  expect(request).toContain("Fix the login page");
  expect(request).not.toContain("Plan the trip");

  await terminal.enter("/resume", "Tab: all projects");
  await terminal.enter("trip", 'now in the session "default"');
  await terminal.enter("/resume", "Tab: all projects");
  await terminal.enter("closed", /› go on\n.*reopened before/s);
  expect(sessions(box)).toEqual(["default", expect.stringMatching(/^fix-the-login-page-\w{4}$/)]);

  await terminal.enter("/new", "Made a fresh start");
  await terminal.enter("/resume", "Tab: all projects");
  await terminal.enter("closed default", /session\s+"fix-the-login-page-\w{4}-v2"/);
});

test("Tab widens /resume to other projects, whose folder does not become the working folder", async () => {
  const box = await sandbox({ files: { "../home/shop/.git/HEAD": "" } });
  await box.run(["ask", "--session", "far", "A long question about the prices in the shop"], {
    cwd: box.path("../home/shop"),
  });
  const terminal = await chatIn(box, { columns: 40 });
  await terminal.enter("/resume", "Nothing yet · Tab: all projects");
  await terminal.type(TAB);
  await terminal.sees(/❯ A long question a… {2}now · ~\/shop · far/);
  await terminal.enter("prices", /It comes from ~\/shop\. The working\s+folder stays/);
  await terminal.sent("and here?");
  expect(box.entries("far").findLast(({ kind }) => kind === "user").folder).toBe(box.work);
});

test("Esc Esc forks before a message and puts it in the draft, and the original stays whole", async () => {
  const job = { kind: "user", text: "not mine", origin: "job" };
  const box = await sandbox({ log: [...plainTurns(3), job, { kind: "assistant", text: "done" }] });
  const original = box.read(box.logPath());
  const terminal = await chatIn(box);
  await terminal.type(ESC, ESC);
  await terminal.sees(/which message\?\n.*\n.*\n\n❯ question 2\n {2}question 1\n {2}question 0\n/);
  await terminal.enter("1", /Files are\s+not\s+changed.*\/session\s+default.*─\n› question 1\n/s);
  const request = await terminal.sent(", put better");
  expect(request.match(/(question|answer) \d[^" ]*/g)).toEqual(["question 0", "answer 0", "question 1,"]);
  expect(box.read(box.logPath())).toBe(original);

  await terminal.enter("/back", "which message?");
  await terminal.enter("question 0", /"default-v3".*─\n› question 0\n/s);
  await terminal.type(CLEAR);
  await terminal.enter("/back", "There is no message to go back to");
  expect(sessions(box)).toEqual(["default", "default-v2", "default-v3"]);
});

test("/session says when a name is new", async () => {
  const terminal = await chatIn(await sandbox({ log: plainTurns(1) }));
  await terminal.enter("/session defualt", 'a new session, "defualt"');
  await terminal.enter("/session default", 'now in the session "default"');
});

test("a chat without history does not reach into the stored session", async () => {
  const terminal = await chatIn(await sandbox({ log: plainTurns(1) }), {}, ["chat", "--no-history"]);
  await terminal.enter("/back", "This chat keeps no history");
});

test("/export writes a new file, says where, and overwrites none", async () => {
  const box = await sandbox({ log: plainTurns(1), files: { "notes.md": "mine" } });
  const terminal = await chatIn(box);
  await terminal.enter("/export notes.md", /exists\s+already/);
  expect(box.read("notes.md")).toBe("mine");
  await terminal.enter('/export "our talk.md"', /Wrote the conversation to\s+\S+our\s+talk\.md/);
  expect(box.read("our talk.md")).toMatch(/question 0.*answer 0/s);
  const defaultName = /\S+conversation-[\d-]+\.md/;
  await terminal.enter("/export", defaultName);
  expect(box.read(defaultName.exec(terminal.text())[0])).toBe(box.read("our talk.md"));
});
