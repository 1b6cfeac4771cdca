/** search_history, as a feature of a turn. */
import description from "../../../prompts/tools/search_history.md?raw";
import { fill } from "../../core/text.ts";
import { defineTool, parameters } from "../../core/tool.ts";
import type { Feature } from "../../turn/types.ts";

const NAME = "search_history";

/** The tool, for every turn that has a log. */
export const historySearchFeature: Feature = {
  contribute({ files, options }) {
    if (options.history === false) return undefined;
    const tool = defineTool<{ query: string }>({
      name: NAME,
      description: fill(description),
      parameters: parameters({ query: { type: "string" } }, "query"),
      effect: "read",
      async run({ query }, { signal, outputBytes }) {
        if (!query.trim()) throw new Error("query is empty. Give one or more words.");
        const { answer } = await import("./answer.ts");
        return answer({ files, query, tool: NAME, outputBytes, signal });
      },
    });
    return { tools: [tool] };
  },
};
