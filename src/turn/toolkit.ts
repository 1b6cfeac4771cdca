/** Builds the system prompt, the tools and the rules of a turn from what its features add. */
import schemaPrompt from "../../prompts/schema.md?raw";
import systemPrompt from "../../prompts/system.md?raw";
import { keysBelow } from "../config/projects.ts";
import type { Instructions } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { CallPolicy, Hooks } from "../core/extension.ts";
import type { Reminder } from "../core/reminder.ts";
import { fill, paragraphs } from "../core/text.ts";
import { type Effect, effectOf, type Tool } from "../core/tool.ts";
import type { Places } from "../policy/places.ts";
import { readRules } from "../policy/rules.ts";
import { type Policy, rulesFor } from "../policy/verdict.ts";
import { configPath } from "../store/paths.ts";
import { realPath } from "../store/real-path.ts";
import { editFile, writeFile } from "../tools/change-file.ts";
import { withPortableSchema } from "../tools/portable-schema.ts";
import { readFile } from "../tools/read-file.ts";
import { searchFiles } from "../tools/search-files.ts";
import type { TurnHandle, TurnTool } from "./handle.ts";
import type { Contribution, Setup, TurnOptions } from "./types.ts";

/** What the features have added to a turn. */
export interface Toolkit {
  /** The system prompt. The context window adds the date. */
  readonly system: string;
  /** The parts of the system prompt, by what they are. */
  readonly sections: Record<string, string>;
  readonly tools: (Tool | TurnTool)[];
  readonly reminders: Reminder[];
  takeNews(): string[];
  readonly hooks: Hooks[];
  readonly policies: CallPolicy[];
  readonly policy: Policy;
  instructionsFor(path: string, maxBytes: number): Promise<Instructions[]>;
  /** What runs when a new turn is about to be recorded. */
  readonly starters: ((turn: TurnHandle) => Promise<void>)[];
  readonly wrappers: NonNullable<Contribution["aroundCall"]>[];
}

const OFFERED: Record<NonNullable<TurnOptions["access"]>, Effect[]> = {
  all: ["read", "write", "external", "internal"],
  look: ["read", "internal"],
  read: ["read"],
  none: [],
};

/** The most that OpenAI and many gateways take in a request. */
const MOST_TOOLS = 128;

/** True for an MCP tool that a rule forbids whatever its arguments. A built-in one stays, as the prompt speaks of it. */
export const isNeverAllowed = (tool: Tool | TurnTool, { rules }: Policy): boolean =>
  tool.name.startsWith("mcp__") && rulesFor(rules, tool.name, effectOf(tool)).deny.some(({ pattern }) => !pattern);

/** The tools for files, which every turn starts with. */
export const basicTools = (): Tool[] => [readFile, searchFiles, writeFile, editFile];

/** Asks each feature what it adds, in order, and keeps the tools that the turn may offer. */
export async function gatherToolkit(setup: Setup): Promise<Toolkit> {
  const { runtime, options, config, folder } = setup;
  for (const key of setup.project ? keysBelow(config.projects, setup.project, runtime.paths) : [])
    setup.warnOnce(
      `${setup.sourceOf(["projects", key])}: the settings under ${key} are not used. Name the project's root instead: ${setup.project}`,
    );
  const added = (await Promise.all(runtime.features.map((feature) => feature.contribute(setup)))).flatMap(
    (each) => each ?? [],
  );
  const allTools = toolsOf(added);
  const { access = "all", child } = options;
  const isOffered = (tool: Tool | TurnTool): boolean =>
    (OFFERED[access].includes(effectOf(tool)) || (access === "read" && Boolean(tool.canBeConfined))) &&
    (child?.tools.includes(tool.name) ?? true);

  const policy: Policy = {
    rules: readRules(setup, allTools, runtime.env, setup.warnOnce),
    grants: grantsOf(setup),
    mode: setup.mode,
    places: placesOf(
      setup,
      added.flatMap(({ readable }) => readable ?? []),
    ),
  };
  for (const each of added) each.onPolicy?.(policy);
  const tools = allTools.filter((tool) => isOffered(tool) && !isNeverAllowed(tool, policy)).map(withPortableSchema);
  if (tools.length > MOST_TOOLS)
    setup.warnOnce(
      `${tools.length} tools are offered, and many models refuse more than ${MOST_TOOLS}. List those that you need under mcp_servers.NAME.tools.`,
    );
  const builtIn = fill(systemPrompt, { folder, platform: process.platform });
  const sections: Record<string, string> = Object.assign(
    { "system prompt": paragraphs(builtIn, config.system_prompt.trim(), options.system?.trim()) },
    ...(await Promise.all(added.map(({ sections: own }) => (typeof own === "function" ? own(policy) : own)))),
    options.schema && { schema: fill(schemaPrompt, { schema: JSON.stringify(options.schema) }) },
  );
  return {
    sections,
    system: paragraphs(...Object.values(sections)),
    tools,
    reminders: added.flatMap(({ reminders }) => reminders ?? []),
    takeNews: () => added.flatMap((each) => each.takeNews?.() ?? []),
    hooks: added.flatMap(({ hooks }) => hooks ?? []),
    wrappers: added.flatMap(({ aroundCall }) => aroundCall ?? []),
    starters: added.flatMap(({ onStart }) => onStart ?? []),
    policies: added.flatMap(({ policies }) => policies ?? []),
    policy,
    instructionsFor: async (path, maxBytes) =>
      (await Promise.all(added.map((each) => each.instructionsFor?.(path, policy, maxBytes) ?? []))).flat(),
  };
}

/** A tool that the person added wins, so that a new built-in one never breaks their setup. */
function toolsOf(contributions: Contribution[]): Toolkit["tools"] {
  const taken = new Set(
    contributions.flatMap(({ tools = [], isAdded }) => (isAdded ? tools.map(({ name }) => name) : [])),
  );
  const all = contributions.flatMap(({ tools = [], isAdded }) =>
    tools.filter(({ name }) => isAdded || !taken.has(name)),
  );
  const twin = all.find((tool, index) => all.findIndex(({ name }) => name === tool.name) < index);
  if (twin) throw new AgentError("usage", `Two tools are named ${twin.name}. Rename one of them.`);
  return all;
}

function placesOf({ runtime: { paths }, folder, files, config }: Setup, readable: string[]): Places {
  return {
    folder,
    home: realPath(paths.home),
    open: [realPath(files.output), ...readable],
    own: [paths.configFile, paths.state].map(realPath),
    extensions: config.extensions.map((path) => realPath(configPath(path, paths))),
  };
}

/** What the person allowed "for this chat" does not reach a background turn that the chat happens to run. */
const grantsOf = ({ runtime, options: { child, origin } }: Setup): string[] =>
  child?.parent.grants ?? (origin ? [] : runtime.grants);
