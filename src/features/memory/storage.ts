/** The memory files, one for each scope. */
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { rewriteText } from "../../core/encoding.ts";
import { unlessMissing } from "../../core/errors.ts";
import type { MemoryStore } from "../../core/memory.ts";
import { newId } from "../../core/text.ts";
import { namesIn, storeFile } from "../../store/files.ts";
import { withLock } from "../../store/lock.ts";
import { checkName } from "../../store/paths.ts";
import { asText, MAX_TEXT_BYTES, readBytes, readText } from "../../store/read.ts";
import type { Runtime } from "../../turn/types.ts";
import { changeBlock, parseMemory } from "./markdown.ts";

/** The file of a scope. A sub-agent's scope is "scope/session/agent", and a project's is "scope/project". */
export const memoryFile = (state: string, scope: string): string =>
  `${join(state, "memory", ...scope.split("/").map((part) => checkName(part, "a memory scope")))}.md`;

/** Rewrites a memory file under its lock, from what it holds at that moment. */
export function rewriteMemory(file: string, rewrite: (text: string) => string): Promise<void> {
  return withLock(file, () => {
    const bytes = readBytes(file, MAX_TEXT_BYTES) ?? Buffer.alloc(0);
    storeFile(
      file,
      rewriteText(bytes, file, () => rewrite(asText(bytes, file))),
    );
  });
}

/** The store that the program gave, or else the files under the state folder. */
export const memoryStore = ({ memory, paths }: Runtime, warn?: (note: string) => void): MemoryStore =>
  memory ?? fileMemory(paths.state, warn);

const fileMemory = (state: string, warn?: (note: string) => void): MemoryStore => ({
  read: (scope) => parseMemory(readText(memoryFile(state, scope), MAX_TEXT_BYTES, warn) ?? ""),
  update: (scope, block, change) => rewriteMemory(memoryFile(state, scope), (text) => changeBlock(text, block, change)),
});

/** The folders that hold the memory of a session's sub-agents, one for each scope that they have worked under. */
export const agentMemoryFolders = (state: string, session: string): string[] =>
  namesIn(join(state, "memory"))
    .map((scope) => join(state, "memory", scope, session))
    .filter(existsSync);

/** Renames the memory files of a sub-agent, so that they are kept but no longer read. */
export function setAgentMemoryAside(state: string, session: string, id: string): void {
  const aside = `${id}~${newId()}`;
  // The folder beside its file holds its `project` blocks.
  for (const folder of agentMemoryFolders(state, session))
    for (const ending of [".md", ""])
      unlessMissing(() => renameSync(join(folder, id + ending), join(folder, aside + ending)));
}
