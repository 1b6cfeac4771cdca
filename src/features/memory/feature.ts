/** Memory as a feature of a turn: a snapshot in the system prompt, and the tool that edits it. */
import memoryPrompt from "../../../prompts/memory.md?raw";
import description from "../../../prompts/tools/memory.md?raw";
import type { Config } from "../../config/schema.ts";
import { grouped } from "../../core/format.ts";
import type { Blocks } from "../../core/memory.ts";
import { redact } from "../../core/secrets.ts";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type Tool } from "../../core/tool.ts";
import type { Feature, Setup, TurnOptions } from "../../turn/types.ts";
import { editEntries, fillOf, type MemoryEdit } from "./edits.ts";
import { asListItem, memoryStore, setAgentMemoryAside } from "./storage.ts";

export interface Block {
  name: string;
  limit: number;
  description: string;
}

const DEFAULT_BLOCKS: Block[] = [
  { name: "memory", limit: 2200, description: "facts and lessons" },
  { name: "user", limit: 1375, description: "who you work for" },
];

/** The two usual blocks, with what the config changes and adds. */
export function blocksOf({ memory }: Config): Block[] {
  if (!memory) return [];
  const blocks = new Map(DEFAULT_BLOCKS.map((block) => [block.name, block]));
  for (const [written, { limit, description }] of Object.entries(memory.blocks)) {
    const name = written.toLowerCase();
    const usual = blocks.get(name) ?? { limit: 2200, description: "" };
    blocks.set(name, { name, limit: limit ?? usual.limit, description: description ?? usual.description });
  }
  return [...blocks.values()];
}

/** Whose memory a turn uses. A sub-agent has its own, in each session. */
export const scopeOf = ({ memory = "agent", child }: TurnOptions, session: string): string =>
  child ? `${memory}/${session}/${child.id}` : memory;

/** The blocks as they are when the turn starts, and the tool. */
export const memoryFeature: Feature = {
  async contribute(setup) {
    const blocks = blocksOf(setup.config);
    if (!blocks.length || setup.options.child?.tools.includes("memory") === false) return undefined;
    const stored = await memoryStore(setup.runtime).read(scopeOf(setup.options, setup.session));
    const strays = strayNote(stored, blocks);
    if (strays) setup.warnOnce(strays);
    const shown = blocks.map((block) =>
      showBlock(block, Object.hasOwn(stored, block.name) ? (stored[block.name] ?? []) : []),
    );
    return {
      tools: [memoryTool(setup, blocks)],
      sections: { memory: fill(memoryPrompt, { blocks: shown.join("\n") }) },
    };
  },
  onAgentCreated: ({ runtime, session }, id) => setAgentMemoryAside(runtime.paths.state, session, id),
};

/** Says which stored blocks the config does not have; "" if none. */
export function strayNote(stored: Blocks, blocks: Block[]): string {
  const strays = Object.keys(stored).filter(
    (name) => stored[name]?.length && !blocks.some((block) => block.name === name),
  );
  return strays.length
    ? `The model does not see the memory under "${strays.join('", "')}". Move it (agent memory edit), or add that block in config.yaml.`
    : "";
}

/** No entry can close its block or open another. */
function showBlock({ name, limit, description: about }: Block, entries: string[]): string {
  const items = entries.map((entry) => asListItem(entry.replace(/<(?=\s*\/?\s*block)/gi, "&lt;")));
  return [
    `<block name="${name}" holds=${JSON.stringify(about)} fill="${fillOf(entries)}/${limit}">`,
    ...items,
    "</block>",
  ].join("\n");
}

const memoryTool = (setup: Setup, blocks: Block[]): Tool =>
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
      await memoryStore(setup.runtime).update(scopeOf(setup.options, setup.session), block.name, (entries) => {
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
