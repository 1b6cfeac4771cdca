/** search_history, as a feature of a turn. */
import description from "../../../prompts/tools/search_history.md?raw";
import { localTime } from "../../core/format.ts";
import { fill } from "../../core/text.ts";
import { parameters } from "../../core/tool.ts";
import { turnStart } from "../../store/log-reader.ts";
import { defineTurnTool } from "../../turn/handle.ts";
import type { Feature } from "../../turn/types.ts";
import type { Hit } from "./search.ts";

const MOST_HITS = 20;
const SHORTEST_EXCERPT = 300;
/** Of the output limit, in characters. The rest is room for labels and for text that is not ASCII. */
const SHARE_FOR_EXCERPTS = 0.4;
const RESULT_MARK = "Found in the conversation, newest first:";
const MORE = "[There are older matches. Add words, or add before:YYYY-MM-DDTHH:MM to the query.]";
const CUT = "[A query that only one entry matches gives that entry whole.]";

/** The tool, for every turn that has a log. */
export const historySearchFeature: Feature = {
  contribute({ files, options }) {
    if (options.history === false) return undefined;
    const tool = defineTurnTool<{ query: string }>({
      name: "search_history",
      description: fill(description),
      parameters: parameters({ query: { type: "string" } }, "query"),
      effect: "read",
      async runInTurn({ query }, { signal, outputBytes }, { startOffset }) {
        if (!query.trim()) throw new Error("query is empty. Give one or more words.");
        const room = outputBytes * SHARE_FOR_EXCERPTS;
        const most = Math.max(2, Math.min(MOST_HITS, Math.floor(room / SHORTEST_EXCERPT)));
        // The current turn is in view already, and would only find its own question.
        const found = await find(files.log, query, most + 1, { to: startOffset, signal });
        if (!found.length) return "Nothing found. Try fewer or other words.";
        const length = found.length === 1 ? Number.POSITIVE_INFINITY : Math.floor(room / found.length);
        const lines = found.slice(0, most).map(({ label, hit }) => `${label}: ${excerpt(hit, length)}`);
        return [
          RESULT_MARK,
          ...lines,
          found.length > most ? MORE : found.some(({ hit }) => hit.text.length > length) ? CUT : [],
        ]
          .flat()
          .join("\n");
      },
    });
    return { tools: [tool] };
  },
};

async function find(
  log: string,
  query: string,
  most: number,
  range: { to: number; signal: AbortSignal },
): Promise<{ label: string; hit: Hit }[]> {
  const { searchLog } = await import("./search.ts");
  const [filter = "", before] = /\bbefore:(\d{4}-\d\d-\d\d(?:T\d\d:\d\d)?)/.exec(query) ?? [];
  const found: { label: string; hit: Hit }[] = [];
  for await (const hit of searchLog(log, query.replace(filter, "").replaceAll('"', " "), range)) {
    if (hit.text.startsWith(RESULT_MARK) || hit.text.startsWith("search_history {")) continue;
    const start = turnStart(log, hit);
    const time = localTime(start?.time);
    if (before && time >= before.replace("T", " ")) continue;
    const label = `[${time || "no date"}${start && hit.undone.has(start.id) ? ", taken back by the user" : ""}] ${hit.who}`;
    if (found.push({ label, hit }) === most) break;
  }
  return found;
}

function excerpt({ text, at }: Hit, length: number): string {
  const from = Math.max(0, Math.min(at - length / 3, text.length - length));
  const to = from + length;
  return `${from ? "…" : ""}${text.slice(from, to).trim().replaceAll("\n", "\n  ")}${to < text.length ? "…" : ""}`.toWellFormed();
}
