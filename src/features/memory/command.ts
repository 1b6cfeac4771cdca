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
import { fillOf } from "./edits.ts";
import { blocksOf, readMemory, scopesOf } from "./feature.ts";
import {
  asListItem,
  changeBlock,
  memoryFile,
  PROJECT_BLOCK,
  parseMemory,
  rewriteMemory,
  splitOffProject,
} from "./storage.ts";

/** Each block with its entries and its fill. */
export async function showMemory(caller: Caller): Promise<Report> {
  const { config, project, name: session } = await sessionOf(caller);
  if (!config.memory) return { data: [], text: "Memory is turned off in config.yaml." };
  const blocks = blocksOf(config, project);
  const { stored, strays } = await readMemory(caller.runtime, scopesOf({ ...caller, session, project }), blocks);
  const data = blocks.map(({ name, limit }) => ({
    block: name,
    limit,
    fill: fillOf(stored[name] ?? []),
    entries: stored[name] ?? [],
  }));
  const shown = data.map(({ block, limit, fill, entries }) =>
    [`## ${block} (${grouped(fill)} of ${grouped(limit)})`, ...entries.map(asListItem)].join("\n"),
  );
  return { data, text: paragraphs(...shown, strays) };
}

/** Opens a copy in the editor. What the agent wrote in the meantime is merged into what the person saves. */
export async function editMemory(caller: Caller): Promise<Report> {
  const { config, project, name: session } = await sessionOf(caller);
  const { state } = caller.runtime.paths;
  const scopes = scopesOf({ ...caller, session, project });
  const file = memoryFile(state, scopes.general);
  const projectFile = scopes.project && memoryFile(state, scopes.project);
  const general =
    readText(file) ??
    blocksOf(config, undefined)
      .map(({ name }) => `## ${name}\n`)
      .join("\n");
  const own = (projectFile && readText(projectFile)) ?? "";
  const heading = /^##?\s+project\s/i.test(own) ? "" : `## ${PROJECT_BLOCK}\n`;
  const original = projectFile ? `${general.trimEnd()}\n\n${heading}${own}` : general;
  const copy = `${dirname(file)}/.editing-${newId()}.md`;
  storeFile(copy, original);
  await openEditor(copy, caller.runtime.env).catch((error: AgentError) => {
    if (readText(copy) === original) rmSync(copy);
    if (!existsSync(copy)) throw new AgentError(error.kind, error.message.replace(copy, file));
    throw new AgentError(error.kind, `${error.message} Memory is unchanged; what you saved is in ${copy}.`);
  });
  const edited = readText(copy) ?? original;
  const parts = projectFile ? splitOffProject(edited) : { general: edited, project: "" };
  if (projectFile) await rewriteMemory(projectFile, (current) => withChanges(parts.project, own, current));
  await rewriteMemory(file, (current) => withChanges(parts.general, general, current));
  rmSync(copy, { force: true });
  return showMemory(caller);
}

/** The text, with the entries added and removed that differ between two other versions. */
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
