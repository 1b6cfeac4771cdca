import { expect, test } from "vitest";
import { hasCallAsText } from "../../src/turn/unparsed.ts";

const isCall = (text) => hasCallAsText({ parts: [{ kind: "assistant", text }] }, { tools: [{ name: "read_file" }] });

test.each([
  '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="read_file">',
  '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">',
  '<minimax:tool_call>\n<invoke name="read_file">',
  "<|tool_call>call:read_file{path:a}",
])("%j is a call written as text, unless it is quoted as code", (text) => {
  expect(isCall(`Let me look. ${text}`)).toBe(true);
  expect(isCall(`It looks like this:\n\`\`\`\n${text}\n\`\`\``)).toBe(false);
});

test("prose that names such a tag is an answer", () => {
  expect(isCall("MiniMax opens a call with <minimax:tool_call> and then names the tool.")).toBe(false);
});
