import description from "../../../prompts/tools/memory.md?raw";
import { grouped } from "../../core/format.ts";
import { redact } from "../../core/secrets.ts";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type Tool } from "../../core/tool.ts";
import type { Setup } from "../../turn/types.ts";
import { type Block, PROJECT_BLOCK, scopesOf } from "./blocks.ts";
import { editEntries, fillOf, type MemoryEdit } from "./edits.ts";
import { memoryStore } from "./storage.ts";

/** Each write is shown to the person, as memory carries text into every later turn. */
export const memoryTool = (setup: Setup, blocks: Block[]): Tool =>
  defineTool<MemoryEdit & { block: string }>({
    name: "memory",
    description: fill(description),
    parameters: parameters(
      {
        action: { type: "string", enum: ["add", "replace", "remove"] },
        block: { type: "string" },
        text: { type: "string" },
        old: { type: "string" },
      },
      "action",
      "block",
    ),
    effect: "internal",
    async run(args) {
      const block = blocks.find(({ name }) => name === args.block.toLowerCase());
      if (!block)
        throw new Error(`There is no block "${args.block}". Use one of: ${blocks.map(({ name }) => name).join(", ")}.`);
      let removed: string | undefined;
      let size = 0;
      const scopes = scopesOf(setup);
      const scope = (block.name === PROJECT_BLOCK && scopes.project) || scopes.general;
      await memoryStore(setup.runtime).update(scope, block.name, (entries) => {
        const result = editEntries(entries, redact(args, setup.secrets), block.limit);
        [removed, size] = [entries.find((entry) => !result.includes(entry)), fillOf(result)];
        return result;
      });
      const changes = [removed && `removed "${removed}"`, args.action !== "remove" && `added "${args.text?.trim()}"`];
      setup.notify(
        "memory",
        `Memory (${block.name}): ${changes.filter(Boolean).join(", ") || "removed a repeated entry"}`,
      );
      return `Saved. ${block.name} has ${grouped(size)} of ${grouped(block.limit)} characters. The prompt shows it from the next turn.`;
    },
  });
