import description from "../../prompts/tools/search_files.md?raw";
import { fill } from "../core/text.ts";
import { defineTool, parameters } from "../core/tool.ts";
import type { SearchArgs } from "./search.ts";

/** Lists files or finds lines, and gives up rather than run long. */
export const searchFiles = defineTool<SearchArgs>({
  name: "search_files",
  description: fill(description),
  parameters: parameters({
    pattern: { type: "string" },
    path: { type: "string" },
    glob: { type: "string" },
    context: { type: "integer", minimum: 0 },
  }),
  effect: "read",
  subject: ({ path }) => ({ path: path || "." }),
  run: async (args, context) => (await import("./search.ts")).search(args, context),
});
