import { expect, test } from "vitest";
import { deferred } from "../../src/core/abort.ts";
import { call } from "../support/fake-server.js";
import { KEY, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";
import { sse } from "../support/wire.js";
import { openEditor } from "./editor.ts";

/** Loads a session. Like an editor, it first clears what it showed. */
async function load(editor, sessionId, cwd) {
  editor.updates.length = 0;
  await editor.agent.request("session/load", { sessionId, cwd, mcpServers: [] });
}

test("loading a session leaves its turn running, and shows the call that waits for approval once", async () => {
  const box = await sandbox({
    files: { "a.txt": "A", "other/x": "" },
    script: [call("read_file", { path: "a.txt" }), call("shell", { command: "touch made" }), "done"],
  });
  const answer = deferred();
  const editor = await openEditor(box, { answer: () => answer.promise });
  const sessionId = await editor.start();
  const turn = editor.prompt(sessionId, "go");
  await until(() => editor.questions.length);
  await expect(load(editor, sessionId, box.path("other"))).rejects.toThrow("Wait for that turn, or cancel it.");
  await load(editor, sessionId, box.work);
  const { toolCallId } = editor.questions[0].toolCall;
  expect(editor.of("tool_call")).toMatchObject([{ kind: "read" }, { toolCallId, status: "pending" }]);
  answer.resolve("once");
  expect(await turn).toBe("end_turn");
  expect(editor.of("tool_call_update").at(-1)).toMatchObject({ toolCallId, status: "completed" });
  expect(box.exists("made")).toBe(true);
});

test("a load in the middle of a reply shows the whole reply", async () => {
  const piece = (content) => sse({ choices: [{ delta: { content } }] });
  const rest = deferred();
  async function raw(response) {
    response.write(piece("Hel"));
    await rest.promise;
    response.end(`${piece("lo")}data: [DONE]\n\n`);
  }
  const box = await sandbox({ script: ["First. ", { raw }] });
  const editor = await openEditor(box);
  const sessionId = await editor.start();
  await editor.prompt(sessionId, "one");
  const turn = editor.prompt(sessionId, "two");
  await until(() => editor.text().endsWith("Hel"));
  await load(editor, sessionId, box.work);
  rest.resolve();
  await turn;
  expect(editor.text("user_message_chunk")).toBe("onetwo");
  expect(editor.text()).toMatch(/^First\. ?Hello$/);
});

test("an idle session moves to the folder that it is loaded with", async () => {
  const box = await sandbox({ files: { "other/x": "" } });
  const editor = await openEditor(box);
  const sessionId = await editor.start();
  await load(editor, sessionId, box.path("other"));
  await editor.prompt(sessionId, "hi");
  expect(box.entries(sessionId)[0].folder).toBe(box.path("other"));
});

test("replayed edits have their diffs, with keys masked, in the folder that their turn had", async () => {
  const box = await sandbox({
    files: { "sub/a.txt": `${KEY}\r\nold\r\n` },
    script: [
      call("edit_file", { path: "a.txt", old: "old", new: "new" }),
      call("edit_file", { path: "a.txt", old: "missing", new: "x" }),
      call("write_file", { path: "b.txt", content: "fresh\n" }),
    ],
  });
  await box.run(["ask", "-y", "go"], { cwd: box.path("sub") });
  const editor = await openEditor(box);
  await load(editor, "default", box.work);
  expect(editor.of("tool_call_update").map(({ content }) => content)).toEqual([
    [{ type: "diff", path: box.path("sub/a.txt"), oldText: "[redacted]\nold\n", newText: "[redacted]\nnew\n" }],
    [{ type: "content", content: { type: "text", text: expect.stringContaining("was not found") } }],
    [{ type: "diff", path: box.path("sub/b.txt"), oldText: null, newText: "fresh\n" }],
  ]);
});
