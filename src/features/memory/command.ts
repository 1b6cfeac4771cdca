/** `memory show` and `memory edit`. */

import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { AgentError } from "../../core/errors.ts";
import { grouped } from "../../core/format.ts";
import { newId, paragraphs } from "../../core/text.ts";
import { openEditor } from "../../process/editor.ts";
import { storeFile } from "../../store/files.ts";
import { readText } from "../../store/read.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { sessionOf } from "../../turn/session-lock.ts";
import { blocksOf, PROJECT_BLOCK, readBlocks, scopesOf } from "./blocks.ts";
import { fillOf } from "./edits.ts";
import { asListItem, changeBlock, parseMemory, splitOff } from "./markdown.ts";
import { memoryFile, rewriteMemory } from "./storage.ts";

/** Each block with its entries and its fill. */
export async function showMemory(caller: Caller): Promise<Report> {
  const { config, project, name: session } = await sessionOf(caller);
  if (!config.memory) return { data: [], text: "Memory is turned off in config.yaml." };
  const scopes = scopesOf({ ...caller, session, project });
  const { filled, warning } = await readBlocks(caller.runtime, scopes, blocksOf(config, project));
  const data = filled.map(({ name, limit, entries }) => ({ block: name, limit, fill: fillOf(entries), entries }));
  const shown = data.map(({ block, limit, fill, entries }) =>
    [`## ${block} (${grouped(fill)} of ${grouped(limit)})`, ...entries.map(asListItem)].join("\n"),
  );
  return { data, text: paragraphs(...shown, warning) };
}

/**
 * Opens the memory in the editor, in a project with that project's block at the end.
 * What the agent wrote in the meantime is merged into what the person saves.
 */
export async function editMemory(caller: Caller): Promise<Report> {
  const { config, project, name: session } = await sessionOf(caller);
  const { paths, env } = caller.runtime;
  const scopes = scopesOf({ ...caller, session, project });
  const file = memoryFile(paths.state, scopes.general);
  const projectFile = scopes.project && memoryFile(paths.state, scopes.project);
  const emptyBlocks = blocksOf(config, undefined).map(({ name }) => `## ${name}\n`);
  const general = readText(file) ?? emptyBlocks.join("\n");
  const ofProject = (projectFile && readText(projectFile)) ?? "";
  const heading = /^##?\s+project\s/i.test(ofProject) ? "" : `## ${PROJECT_BLOCK}\n`;
  const original = projectFile ? `${general.trimEnd()}\n\n${heading}${ofProject}` : general;

  const copy = `${dirname(file)}/.editing-${newId()}.md`;
  storeFile(copy, original);
  await openEditor(copy, env).catch((error: AgentError) => {
    if (readText(copy) === original) rmSync(copy);
    if (!existsSync(copy)) throw new AgentError(error.kind, error.message.replace(copy, file));
    throw new AgentError(error.kind, `${error.message} Memory is unchanged; what you saved is in ${copy}.`);
  });
  const edited = readText(copy) ?? original;
  const { inside, outside } = splitOff(edited, PROJECT_BLOCK);
  if (projectFile) await rewriteMemory(projectFile, (current) => withChanges(inside, ofProject, current));
  await rewriteMemory(file, (current) => withChanges(projectFile ? outside : edited, general, current));
  rmSync(copy, { force: true });
  return showMemory(caller);
}

/** Applies to `text` the additions and removals of entries that turned the version `from` into the version `to`. */
function withChanges(text: string, from: string, to: string): string {
  const [before, after] = [parseMemory(from), parseMemory(to)];
  return Object.entries(after).reduce((merged, [block, now]) => {
    const then = before[block] ?? [];
    const kept = (entry: string): boolean => now.includes(entry) || !then.includes(entry);
    return changeBlock(merged, block, (entries) => [
      ...entries.filter(kept),
      ...now.filter((entry) => !then.includes(entry) && !entries.includes(entry)),
    ]);
  }, text);
}
