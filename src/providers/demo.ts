/** A fixed script that stands in for a model, so that the chat, the tools and the history can be tried with no key. */
import introduction from "../../prompts/demo.md?raw";
import { count } from "../core/format.ts";
import type { JsonObject } from "../core/json.ts";
import type { Delta, ModelRequest, Reply } from "../core/model.ts";
import { clip, fill, newId } from "../core/text.ts";

const SCRIPT: [RegExp, string, (words: string[]) => JsonObject][] = [
  [/^run (.+)/i, "shell", ([command]) => ({ command })],
  [/^write (\S+) (.+)/is, "write_file", ([path, text]) => ({ path, content: `${text}\n` })],
  [/^remember (.+)/i, "memory", ([text]) => ({ action: "add", block: "memory", text })],
  [/^recall (.+)/i, "search_history", ([query]) => ({ query })],
  [/^(?:find|search for) (.+)/i, "search_files", ([pattern]) => ({ pattern })],
  [/^read (\S+)/i, "read_file", ([path]) => ({ path })],
  [/^.*?([\w./-]+\.[a-z]{2,4})\b/i, "read_file", ([path]) => ({ path })],
  [/^.*\b(?:files|list|ls)\b/i, "search_files", () => ({})],
];

/** The script's reply to the last message. */
export function demoReply({ messages, tools, textOnly }: ModelRequest, onDelta: (delta: Delta) => void): Reply {
  const say = (text: string): Reply => {
    onDelta({ type: "text_delta", text });
    return { parts: [{ kind: "assistant", text }], stop: "done", usage: { input: 0, cached: 0, output: 0 } };
  };
  const last = messages.at(-1);
  if (last?.role === "tool") {
    const output = clip(last.results.map((result) => result.output.trimEnd()).join("\n"), 1500);
    return say(`The demo script (no language model) got this from the tool:\n\n\`\`\`\`\n${output}\n\`\`\`\``);
  }
  const asked = last?.role === "user" ? last.text.replace(/^(\[.*\]\n\n)+/, "").slice(0, 2000) : "";
  for (const [pattern, name, toArguments] of SCRIPT) {
    const words = pattern.exec(asked)?.slice(1);
    if (!words || textOnly || !tools.some((tool) => tool.name === name)) continue;
    const reply = say(`I will call ${name}.`);
    reply.parts.push({ kind: "tool_call", id: newId(), name, arguments: JSON.stringify(toArguments(words)) });
    return reply;
  }
  return say(fill(introduction, { messages: count(messages.filter(({ role }) => role === "user").length, "message") }));
}
