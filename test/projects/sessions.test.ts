import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { openTerminal } from "../support/terminal.js";
import { withProjects } from "./world.ts";

test("each project and worktree has its own conversation, which its folders share", async () => {
  const box = await withProjects();
  await box.runIn("a/shop", "ask", "apples");
  for (const folder of ["b/shop", "a/shop/tree", "."]) {
    await box.runIn(folder, "ask", "pears");
    expect(box.requests.at(-1).text).toBe("pears");
  }
  await box.runIn("a/shop/src", "ask", "more");
  expect(box.requests.at(-1).text).toContain("apples");
  expect(box.sessions().join(" ")).toMatch(/^default shop-\w{6} shop-\w{6} tree-\w{6}$/);
});

test("a session that is named wins over the project's", async () => {
  const box = await withProjects({ config: { session: "default" } });
  await box.runIn("a/shop", "ask", "one");
  await box.runIn("a/shop", "ask", "-s", "flag", "two");
  await box.run(["ask", "three"], { cwd: box.path("a/shop"), env: { AGENT_SESSION: "variable" } });
  expect(box.sessions()).toEqual(["default", "flag", "variable"]);
});

test("a project's earlier turns in default are pointed to once, and only there", async () => {
  const box = await withProjects();
  await box.runIn("a/shop/src", "ask", "-s", "default", "old");
  expect((await box.runIn("a/shop", "ask", "one")).stderr).toContain("agent history --session default");
  for (const folder of ["a/shop", "b/shop", "a/shop/tree"])
    expect((await box.runIn(folder, "ask", "two")).stderr).not.toContain("default");
});

test("approve answers this project's pause, and says how to answer one in another session", async () => {
  const write = (path) => call("write_file", { path, content: "x" });
  const box = await withProjects({ script: [write("old.txt"), write("new.txt")] });
  await box.runIn("a/shop", "ask", "-s", "default", "old");
  await box.runIn("a/shop", "ask", "new");
  expect((await box.runIn("b/shop", "approve")).code).toBe(1);
  expect((await box.runIn("a/shop/src", "approve")).code).toBe(0);
  expect(box.read("a/shop/new.txt")).toBe("x");
  const [, id] = /in "default".*agent approve (\w+)/.exec((await box.runIn("a/shop", "approve")).stderr);
  await box.runIn("b/shop", "approve", id);
  expect(box.read("a/shop/old.txt")).toBe("x");
});

test("a session that spans folders tells the model, and leaves the earlier messages as they were", async () => {
  const box = await withProjects();
  for (const folder of ["a/shop", "b/shop", "b/shop"]) await box.runIn(folder, "ask", "-s", "both", "hi");
  const [first, second, third] = box.requests;
  expect(second.last.text).toContain(`from ${box.path("a/shop")} to ${box.path("b/shop")}`);
  expect(second.messages.slice(0, first.messages.length)).toEqual(first.messages);
  expect(third.messages.slice(0, second.messages.length)).toEqual(second.messages);
  expect(third.last.text).toBe("hi");
});

test("undo takes back another project's turn only with a yes", async () => {
  const write = (path) => [call("write_file", { path, content: "x" }), "ok"];
  const box = await withProjects({ config: { session: "both" }, script: [...write("one"), ...write("two")] });
  for (const prompt of ["one", "two"]) await box.runIn("a/shop", "ask", "--yes", prompt);
  const log = box.entries("both");
  expect(await box.runIn("b/shop", "undo")).toMatchObject({ code: 1, stdout: expect.stringContaining("--yes") });
  expect(box.entries("both")).toEqual(log);
  expect(box.exists("a/shop/two")).toBe(true);
  await box.runIn("b/shop", "undo", "--yes");
  expect(box.exists("a/shop/two")).toBe(false);
  await box.runIn("a/shop/src", "undo");
  expect(box.exists("a/shop/one")).toBe(false);
});

test("a job runs in the session and with the settings of the project that booked it", async () => {
  const box = await withProjects({ script: [call("write_file", { path: "made", content: "x" })] });
  box.configure({ projects: { [box.path("a/shop")]: { permissions: { allow: "write_file" } } } });
  await box.runIn("a/shop", "jobs", "add", "write");
  await box.runIn("b/shop", "watch", "--once");
  expect(box.read("a/shop/made")).toBe("x");
  expect((await box.runIn("a/shop", "history")).stdout).toContain("write");
});

test("on a terminal and in the chat, undo asks about another folder's turn", async () => {
  const box = await withProjects({ script: [call("write_file", { path: "made", content: "x" })] });
  await box.runIn("a/shop", "ask", "-s", "default", "--yes", "write");
  const command = openTerminal(box, ["undo"]);
  await command.sees("Go ahead?");
  await command.type("n\r");
  expect(await command.exited).toBe(1);
  expect(box.exists("a/shop/made")).toBe(true);

  const chat = openTerminal(box, []);
  await chat.sees("custom/m · ");
  await chat.type("/undo", "\r");
  await chat.sees(/Go ahead\?.*\n❯ 1\. Yes\n/);
  await sleep(600);
  await chat.type("\r");
  await chat.sees("Undid");
  expect(box.exists("a/shop/made")).toBe(false);
});

test("the chat points to the earlier turns as it opens, and not again with the first message", async () => {
  const box = await withProjects({ script: ["old answer", "new answer"] });
  await box.runIn("a/shop", "ask", "-s", "default", "old");
  const chat = openTerminal({ ...box, work: box.path("a/shop/src") }, []);
  await chat.sees("now has its own session");
  await chat.type("hello", "\r");
  await chat.sees("new answer");
  expect(chat.text().match(/now has its own session/g)).toHaveLength(1);
});

test("/resume lists a conversation that began in this project and went on in another", async () => {
  const box = await withProjects();
  await box.runIn("a/shop", "ask", "-s", "both", "began here");
  await box.runIn("b/shop", "ask", "-s", "both", "went on there");
  await box.runIn("b/shop", "ask", "only there");
  const chat = openTerminal({ ...box, work: box.path("a/shop") }, []);
  await chat.sees("custom/m · ");
  await chat.type("/resume", "\r");
  await chat.sees("Tab: all projects");
  expect(chat.text()).toContain("began here");
  expect(chat.text()).not.toContain("only there");
});

test("undo needs a yes for another project's file, also when the turn was made here", async () => {
  const box = await withProjects({ script: ["ok", call("write_file", { path: "../../a/shop/far", content: "x" })] });
  await box.runIn("a/shop", "ask", "-s", "both", "look around");
  await box.runIn("b/shop", "ask", "-s", "both", "--yes", "write");
  const refused = await box.runIn("b/shop", "undo", "-s", "both");
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining(`changed files in ${box.path("a/shop")}`) });
  expect(box.exists("a/shop/far")).toBe(true);
  await box.runIn("b/shop", "undo", "-s", "both", "--yes");
  expect(box.exists("a/shop/far")).toBe(false);
});
