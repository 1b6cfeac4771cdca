import { expect, test } from "vitest";
import { endOfOutput, lineCount } from "../../src/chat/transcript/saved-output.ts";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

test("a saved output is counted across blocks, and its end starts at a whole character", async () => {
  const box = await sandbox({ files: { out: `${"日本語\n".repeat(100_000)}last` } });
  expect(lineCount("only the ends", box.path("out"))).toBe(100_001);
  expect(endOfOutput(box.path("out"), 10)).toEqual({ text: "語\nlast", isCut: true });
  expect(endOfOutput(box.path("out"), 2e6).text).toBe(box.read("out"));
});

test("once a saved output is gone, the text that was kept stands in for it", async () => {
  const box = await sandbox();
  expect(lineCount("a\nb\n", box.path("gone"))).toBe(2);
  expect(endOfOutput(box.path("gone"), 10)).toBeUndefined();
});

test("a message with one very long line is marked as cut, and Ctrl+O shows all of it", async () => {
  const log = [
    { kind: "user", text: `${"word ".repeat(400)}the end` },
    { kind: "assistant", text: "Read.", phase: "final_answer" },
  ];
  const terminal = openTerminal(await sandbox({ log }), []);
  await terminal.sees(/…\n\nRead\..*Ask anything/s);
  await terminal.type("\x0f");
  await terminal.sees("the end");
});

test("reasoning in wide characters shows its newest words", async () => {
  const reasoning = `${"考".repeat(100)}最新`;
  const raw = (response) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write(`data: ${JSON.stringify({ choices: [{ delta: { reasoning_content: reasoning } }] })}\n\n`);
  const terminal = openTerminal(await sandbox({ script: [{ raw }] }), ["chat", "go"]);
  await terminal.sees(/Thinking: ….*最新/);
});
