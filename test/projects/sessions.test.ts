import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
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
