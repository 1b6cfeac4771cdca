/** Memory as a feature of a turn: a snapshot in the system prompt, and the tool that edits it. */
import memoryPrompt from "../../../prompts/memory.md?raw";
import description from "../../../prompts/tools/memory.md?raw";
import type { Config } from "../../config/schema.ts";
import { grouped } from "../../core/format.ts";
import type { Blocks } from "../../core/memory.ts";
import { redact } from "../../core/secrets.ts";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type Tool } from "../../core/tool.ts";
import { projectName } from "../../store/project.ts";
import type { Feature, Runtime, Setup } from "../../turn/types.ts";
import { editEntries, fillOf, type MemoryEdit } from "./edits.ts";
import { asListItem, memoryStore, PROJECT_BLOCK, setAgentMemoryAside } from "./storage.ts";

export interface Block {
  name: string;
  limit: number;
  description: string;
}

const DEFAULT_BLOCKS: Block[] = [
  { name: "memory", limit: 2200, description: "facts and lessons" },
  { name: "user", limit: 1375, description: "who you work for" },
  { name: PROJECT_BLOCK, limit: 2200, description: "facts about this project only" },
];

/** The usual blocks, with what the config changes and adds. */
export function blocksOf({ memory }: Config, project: string | undefined): Block[] {
  if (!memory) return [];
  const blocks = new Map(DEFAULT_BLOCKS.map((block) => [block.name, block]));
  for (const [written, { limit, description }] of Object.entries(memory.blocks)) {
    const name = written.toLowerCase();
    const usual = blocks.get(name) ?? { limit: 2200, description: "" };
    blocks.set(name, { name, limit: limit ?? usual.limit, description: description ?? usual.description });
  }
  if (!project) blocks.delete(PROJECT_BLOCK);
  return [...blocks.values()];
}

/** Where a turn's blocks are stored. The `project` block has a scope of its own in each project. */
export interface Scopes {
  general: string;
  project?: string;
}

/** Whose memory a turn uses. A sub-agent has its own, in each session. */
export function scopesOf({ options, session, project }: Pick<Setup, "options" | "session" | "project">): Scopes {
  const { memory = "agent", child } = options;
  const general = child ? `${memory}/${session}/${child.id}` : memory;
  return { general, project: project && `${general}/${projectName(project)}` };
}

/** The blocks as they are when the turn starts, and the tool. */
export const memoryFeature: Feature = {
  async contribute(setup) {
    const blocks = blocksOf(setup.config, setup.project);
    if (!blocks.length || setup.options.child?.tools.includes("memory") === false) return undefined;
    const { stored, strays } = await readMemory(setup.runtime, scopesOf(setup), blocks);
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

/** The entries of each block, and a note on what is stored but does not reach the model; "" if none. */
export async function readMemory(
  runtime: Runtime,
  scopes: Scopes,
  blocks: Block[],
): Promise<{ stored: Blocks; strays: string }> {
  const undecoded: string[] = [];
  const store = memoryStore(runtime, (note) => undecoded.push(note));
  const general = await store.read(scopes.general);
  const own = scopes.project ? await store.read(scopes.project) : {};
  const filled = (some: Blocks): string[] => Object.keys(some).filter((name) => some[name]?.length);
  const strays = [
    ...filled(general).filter((name) => name !== PROJECT_BLOCK && !blocks.some((block) => block.name === name)),
    ...filled(own).filter((name) => name !== PROJECT_BLOCK),
  ];
  const notes = [
    ...undecoded,
    strays.length > 0 &&
      `The model does not see the memory under "${strays.join('", "')}". Move it (agent memory edit), or add that block in config.yaml.`,
    filled(general).includes(PROJECT_BLOCK) &&
      `The model does not see what "${PROJECT_BLOCK}" holds in the general memory, as each project has its own. To move it to a project, run this there: agent memory edit`,
  ];
  return { stored: { ...general, [PROJECT_BLOCK]: own[PROJECT_BLOCK] ?? [] }, strays: notes.filter(Boolean).join(" ") };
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
