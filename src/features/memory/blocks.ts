/** Which blocks a turn has, where they are stored, and what they hold. */
import type { Config } from "../../config/schema.ts";
import type { Blocks } from "../../core/memory.ts";
import { projectName } from "../../store/project.ts";
import type { Runtime, Setup } from "../../turn/types.ts";
import { memoryStore } from "./storage.ts";

export const PROJECT_BLOCK = "project";
const DEFAULT_LIMIT = 2200;

export interface Block {
  name: string;
  limit: number;
  description: string;
}

export interface FilledBlock extends Block {
  entries: string[];
}

const DEFAULT_BLOCKS: Block[] = [
  { name: "memory", limit: DEFAULT_LIMIT, description: "facts and lessons" },
  { name: "user", limit: 1375, description: "who you work for" },
  { name: PROJECT_BLOCK, limit: DEFAULT_LIMIT, description: "facts about this project only" },
];

/** The usual blocks, with what the config changes and adds. */
export function blocksOf({ memory }: Config, project: string | undefined): Block[] {
  if (!memory) return [];
  const blocks = new Map(DEFAULT_BLOCKS.map((block) => [block.name, block]));
  for (const [written, { limit, description }] of Object.entries(memory.blocks)) {
    const name = written.toLowerCase();
    const usual = blocks.get(name) ?? { limit: DEFAULT_LIMIT, description: "" };
    blocks.set(name, { name, limit: limit ?? usual.limit, description: description ?? usual.description });
  }
  if (!project) blocks.delete(PROJECT_BLOCK);
  return [...blocks.values()];
}

/** Where a turn's blocks are stored. The `project` block has a scope of its own in each project. */
interface Scopes {
  general: string;
  project?: string;
}

/** Whose memory a turn uses. A sub-agent has its own, in each session. */
export function scopesOf({ options, session, project }: Pick<Setup, "options" | "session" | "project">): Scopes {
  const { memory = "agent", child } = options;
  const general = child ? `${memory}/${session}/${child.id}` : memory;
  return { general, project: project && `${general}/${projectName(project)}` };
}

/** The blocks with their entries. `warning` names what is stored but does not reach the model; "" if nothing is. */
export async function readBlocks(
  runtime: Runtime,
  scopes: Scopes,
  blocks: Block[],
): Promise<{ filled: FilledBlock[]; warning: string }> {
  const warnings: string[] = [];
  const store = memoryStore(runtime, (note) => warnings.push(note));
  const general = blocksInUse(await store.read(scopes.general));
  const ofProject = blocksInUse(scopes.project ? await store.read(scopes.project) : {});
  const unknown = [...general.keys()].filter((name) => !blocks.some((block) => block.name === name));
  const unseen = [...unknown, ...ofProject.keys()].filter((name) => name !== PROJECT_BLOCK);
  if (unseen.length)
    warnings.push(
      `The model does not see the memory under "${unseen.join('", "')}". Move it (agent memory edit), or add that block in config.yaml.`,
    );
  if (general.has(PROJECT_BLOCK))
    warnings.push(
      `The model does not see what "${PROJECT_BLOCK}" holds in the general memory, as each project has its own. To move it to a project, run this there: agent memory edit`,
    );
  const entriesOf = (name: string): string[] => (name === PROJECT_BLOCK ? ofProject : general).get(name) ?? [];
  return { filled: blocks.map((block) => ({ ...block, entries: entriesOf(block.name) })), warning: warnings.join(" ") };
}

/** A map, because a block may have any name, such as "constructor". */
const blocksInUse = (stored: Blocks): Map<string, string[]> =>
  new Map(Object.entries(stored).filter(([, entries]) => entries?.length));
