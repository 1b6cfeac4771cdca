/** Memory as a feature of a turn: the blocks in the system prompt, and the tool that edits them. */
import memoryPrompt from "../../../prompts/memory.md?raw";
import { fill } from "../../core/text.ts";
import type { Feature } from "../../turn/types.ts";
import { blocksOf, type FilledBlock, readBlocks, scopesOf } from "./blocks.ts";
import { fillOf } from "./edits.ts";
import { asListItem } from "./markdown.ts";
import { setAgentMemoryAside } from "./storage.ts";
import { memoryTool } from "./tool.ts";

/** The prompt shows the blocks as they are when the turn starts, so that a write does not cost the cache within it. */
export const memoryFeature: Feature = {
  async contribute(setup) {
    const blocks = blocksOf(setup.config, setup.project);
    if (!blocks.length || setup.options.child?.tools.includes("memory") === false) return undefined;
    const { filled, warning } = await readBlocks(setup.runtime, scopesOf(setup), blocks);
    if (warning) setup.warnOnce(warning);
    return {
      tools: [memoryTool(setup, blocks)],
      sections: { memory: fill(memoryPrompt, { blocks: filled.map(showBlock).join("\n") }) },
    };
  },
  // A new sub-agent must not inherit the memory of a removed one with the same id.
  onAgentCreated: ({ runtime, session }, id) => setAgentMemoryAside(runtime.paths.state, session, id),
};

/** Tags in an entry are escaped, so that it cannot close its block or open another. */
function showBlock({ name, limit, description, entries }: FilledBlock): string {
  const items = entries.map((entry) => asListItem(entry.replace(/<(?=\s*\/?\s*block)/gi, "&lt;")));
  return [
    `<block name="${name}" holds=${JSON.stringify(description)} fill="${fillOf(entries)}/${limit}">`,
    ...items,
    "</block>",
  ].join("\n");
}
