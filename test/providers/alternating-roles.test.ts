import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { plainTurns } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const read = call("read_file", { path: "a.txt" });
const write = call("write_file", { path: "b.txt", content: "b" });
const noCredit = { status: 402, body: { error: { message: "no credit" } } };
const PNG = Buffer.from("89504e470d0a1a0a0000000d494844520000000100000001", "hex");

/** A server whose template, like Devstral's, wants user and assistant to take turns, calls and results aside. */
async function strictServer(replies, settings = {}) {
  const refused = [];
  function script(request) {
    const said = request.messages.filter(({ role, calls }) => role !== "tool" && !calls);
    if (said.some(({ role }, index) => role !== (index % 2 ? "assistant" : "user"))) {
      refused.push(said.map(({ role }) => role).join(" "));
      return { status: 500, body: { error: { message: "roles must alternate" } } };
    }
    const reply = replies.shift() ?? "ok";
    return typeof reply === "function" ? reply(box) : reply;
  }
  const box = await sandbox({ protocol: "chat", files: { "a.txt": "pelican", "a.png": PNG }, script, ...settings });
  return { ...box, refused };
}

/** The last request held these words, the next turn works too, and learning the rule cost at most one request. */
async function expectToGoOn(box, words) {
  expect(box.requests.at(-1).text).toContain(words);
  expect(await box.ask("again")).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(box.refused.slice(1)).toEqual([]);
}

test("after a turn that ended in a call", async () => {
  const box = await strictServer([read, noCredit]);
  await box.ask("read");
  expect((await box.ask("go on")).stdout).toBe("ok\n");
  expect(box.refused).toEqual(["user user"]);
  await expectToGoOn(box, "pelican");
});

test("after a result with an image", async () => {
  const box = await strictServer([call("read_file", { path: "a.png" })]);
  expect((await box.ask("look")).stdout).toBe("ok\n");
  expect(JSON.stringify(box.requests.at(-1).body)).toContain("image_url");
  await expectToGoOn(box, "The images from the results");
});

test("after a summary", async () => {
  const box = await strictServer(["We spoke of pears."], { log: plainTurns(6, 25_000) });
  expect((await box.run(["compact"])).code).toBe(0);
  expect((await box.ask("go on")).stdout).toBe("ok\n");
  await expectToGoOn(box, "We spoke of pears.");
});

test("after a steering message between two rounds", async () => {
  const steerThenRead = async (box) => {
    await box.run(["steer", "use tabs"]);
    return read;
  };
  const box = await strictServer([steerThenRead, read]);
  expect((await box.ask("go")).stdout).toBe("ok\n");
  expect(box.kinds()).toContain("steer");
  await expectToGoOn(box, "use tabs");
});

test("after the repair of a call that a crash left open", async () => {
  const log = [
    { kind: "user", text: "read it" },
    { kind: "tool_call", id: "c", name: "read_file", arguments: '{"path":"a.txt"}' },
  ];
  const box = await strictServer([], { log });
  expect((await box.ask("go on")).stdout).toBe("ok\n");
  expect(box.requests.at(-1).results).toHaveLength(1);
  await expectToGoOn(box, "read it");
});

test.each([
  [["approve"], "Created b.txt"],
  [["deny"], "write it"],
  [["ask", "never mind"], "never mind"],
])("after a pause that ends with %j", async (args, words) => {
  const box = await strictServer([write]);
  expect((await box.ask("write it")).code).toBe(3);
  expect(await box.run(args)).toMatchObject({ code: 0, stdout: "ok\n" });
  await expectToGoOn(box, words);
});
