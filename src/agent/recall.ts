/** search_history, as a feature of a turn. */

import description from "../../prompts/tools/search_history.md?raw";
import type { Hit } from "../context/search.ts";
import { localTime } from "../core/format.ts";
import { fill } from "../core/text.ts";
import { defineTool, parameters } from "../core/tool.ts";
import { logSize, turnStart } from "../store/log-reader.ts";
import type { Feature } from "./state.ts";

const MOST_HITS = 20;
const EXCERPT_CHARACTERS = 600;
const RESULT_MARK = "Found in the conversation, newest first:";

export const recallFeature: Feature = ({ files, options }) => {
  if (options.history === false) return undefined;
  // The current turn is in view already, and would only find its own question.
  const to = logSize(files.log);
  const tool = defineTool<{ query: string }>({
    name: "search_history",
    description: fill(description),
    parameters: parameters({ query: { type: "string" } }, "query"),
    effect: "read",
    async run({ query }, { signal, outputBytes }) {
      if (!query.trim()) throw new Error("query is empty. Give one or more words.");
      const { searchLog } = await import("../context/search.ts");
      const [filter = "", day] = /\bbefore:(\d{4}-\d\d-\d\d(?:T\d\d:\d\d)?)/.exec(query) ?? [];
      const words = query.replace(filter, "");
      const lines: string[] = [];
      let size = 0;
      for await (const hit of searchLog(files.log, words.replaceAll('"', " "), { to, signal })) {
        if (hit.text.startsWith(RESULT_MARK) || hit.text.startsWith("search_history {")) continue;
        const start = turnStart(files.log, hit)?.entry;
        const time = typeof start === "object" && start.kind === "user" ? localTime(start.time) : "";
        if (day && time >= day.replace("T", " ")) continue;
        const line = `[${time || "no date"}] ${hit.who}: ${excerpt(hit)}`;
        size += Buffer.byteLength(line);
        if (lines.length === MOST_HITS || (lines.length && size > outputBytes * 0.8)) {
          return [
            RESULT_MARK,
            ...lines,
            "[There are older matches. Add words, or add before:YYYY-MM-DDTHH:MM to the query.]",
          ].join("\n");
        }
        lines.push(line);
      }
      return lines.length ? [RESULT_MARK, ...lines].join("\n") : "Nothing found. Try fewer or other words.";
    },
  });
  return { tools: [tool] };
};

function excerpt({ text, at }: Hit): string {
  const from = Math.max(0, Math.min(at - EXCERPT_CHARACTERS / 3, text.length - EXCERPT_CHARACTERS));
  const to = from + EXCERPT_CHARACTERS;
  return `${from ? "…" : ""}${text.slice(from, to).replace(/\s*\n\s*/g, " / ")}${to < text.length ? "…" : ""}`.toWellFormed();
}
