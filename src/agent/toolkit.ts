import schemaPrompt from "../../prompts/schema.md?raw";
import systemPrompt from "../../prompts/system.md?raw";
import { ofKind } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import { localDay } from "../core/format.ts";
import { fill, paragraphs } from "../core/text.ts";
import { type Effect, effectOf, type Tool } from "../core/tool.ts";
import type { Places } from "../policy/places.ts";
import { readRules } from "../policy/rules.ts";
import { realPath } from "../store/files.ts";
import { configPath } from "../store/paths.ts";
import { editFile, writeFile } from "../tools/change-file.ts";
import { readFile } from "../tools/read-file.ts";
import { searchFiles } from "../tools/search-files.ts";
import { shellTool } from "../tools/shell.ts";
import type { Runtime } from "./runtime.ts";
import type { Setup, Toolkit, Turn, TurnOptions } from "./state.ts";

const OFFERED: Record<NonNullable<TurnOptions["access"]>, Effect[]> = {
  all: ["read", "write", "external", "internal"],
  look: ["read", "internal"],
  read: ["read"],
  none: [],
};

/** The tools that every turn starts with. */
export const basicTools = ({ children }: Runtime): Tool[] => [
  readFile,
  searchFiles,
  writeFile,
  editFile,
  shellTool(children),
];

/** What a turn has while its features are being asked. */
export function emptyToolkit(setup: Setup): Toolkit {
  const policy = { places: placesOf(setup), rules: { allow: [], ask: [], deny: [] }, grants: [] };
  return { system: "", sections: {}, tools: [], hooks: [], policies: [], starters: [], policy };
}

/** Asks each feature what it adds, in order, and keeps the tools that the turn may offer. */
export async function gatherToolkit(turn: Turn): Promise<Toolkit> {
  const { runtime, options, config } = turn;
  const added = (await Promise.all(runtime.features.map((feature) => feature(turn)))).flatMap((each) => each ?? []);
  const allTools = added.flatMap(({ tools }) => tools ?? []);
  const twin = allTools.find((tool, index) => allTools.findIndex(({ name }) => name === tool.name) < index);
  if (twin) throw new AgentError("usage", `Two tools are named ${twin.name}. Rename the one that you added.`);
  const isOffered = (tool: Tool): boolean =>
    OFFERED[options.access ?? "all"].includes(effectOf(tool)) && (options.child?.tools.includes(tool.name) ?? true);

  const sections: Record<string, string> = Object.assign(
    { "system prompt": paragraphs(builtInPrompt(turn), config.system_prompt.trim(), options.system?.trim()) },
    ...added.map((each) => each.sections),
    options.schema && { schema: fill(schemaPrompt, { schema: JSON.stringify(options.schema) }) },
  );
  return {
    sections,
    system: paragraphs(...Object.values(sections)),
    tools: allTools.filter(isOffered),
    hooks: added.flatMap(({ hooks }) => hooks ?? []),
    starters: added.flatMap(({ onStart }) => onStart ?? []),
    policies: added.flatMap(({ policies }) => policies ?? []),
    policy: {
      rules: readRules(turn, allTools, turn.warnOnce),
      grants: grantsOf(turn),
      places: {
        ...turn.policy.places,
        open: [...turn.policy.places.open, ...added.flatMap(({ readable }) => readable ?? [])],
      },
    },
  };
}

/** The date is that of the first turn shown, so that the prompt does not change at midnight. */
function builtInPrompt({ history, folder }: Turn): string {
  const first = ofKind(history.turns[0]?.entries ?? [], "user")[0];
  return fill(systemPrompt, {
    folder,
    platform: process.platform,
    date: localDay(first?.time) || localDay(Date.now()),
  });
}

function placesOf({ runtime: { paths }, folder, files, config }: Setup): Places {
  return {
    folder,
    home: realPath(paths.home),
    open: [realPath(files.output)],
    own: [paths.configFile, paths.state].map(realPath),
    extensions: config.extensions.map((path) => realPath(configPath(path, paths))),
  };
}

/** What the person allowed "for this chat" does not reach a background turn that the chat happens to run. */
const grantsOf = ({ runtime, options: { child, origin } }: Turn): string[] =>
  child?.parent.policy.grants ?? (origin ? [] : runtime.grants);
