/** Reads the instructions of one folder: its AGENTS.md, or else its CLAUDE.md with the files that it imports. */
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { OPENING_BYTES, undecodedNote } from "../../core/encoding.ts";
import type { Instructions } from "../../core/entries.ts";
import { attempt, messageOf } from "../../core/errors.ts";
import { formatBytes } from "../../core/format.ts";
import { hiddenPaths } from "../../policy/judge-file.ts";
import { looksSecret } from "../../policy/places.ts";
import type { Policy } from "../../policy/verdict.ts";
import { asText, readRange } from "../../store/read.ts";
import { isInside, realPath } from "../../store/real-path.ts";
import { headOf } from "../../tools/guard.ts";

export const MAX_INSTRUCTION_BYTES = 32 * 1024;
const AGENTS_NAMES = ["AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"];
const CLAUDE_NAMES = ["CLAUDE.md", "claude.md", "Claude.md", "CLAUDE.MD"];
/** Code in Markdown. It opens with a whole run of marks, as trying each part of a long run would take minutes. */
const CODE = /((?<!`)`+(?!`)|(?<!~)~{3,}(?!~))[\s\S]*?\1/g;
const IMPORT = /(?<=^|\s)@((?:\\ |\S)+)/g;

interface Reading {
  /** No file outside this folder is read. Absent for the person's own file. */
  repository?: string;
  policy: Policy;
  /** The real paths of the files that the model has already. Each file that is read is added. */
  given: Set<string>;
  /** For all the files of the folder together. */
  maxBytes: number;
  warn(text: string): void;
}

const isFile = (path: string): boolean => Boolean(attempt(() => statSync(path, { throwIfNoEntry: false })?.isFile()));
const firstIn = (folder: string, names: string[]): string | undefined =>
  names.map((name) => join(folder, name)).find(isFile);
const isAgentsFile = (path: string): boolean => AGENTS_NAMES.includes(basename(path));

/** The files that hold a folder's instructions. */
export function instructionFilesIn(folder: string): string[] {
  const agents = firstIn(folder, AGENTS_NAMES);
  if (agents) return [agents];
  // What lies in .claude belongs to the folder above.
  if (basename(folder) === ".claude") return [];
  return [folder, join(folder, ".claude")].flatMap((each) => firstIn(each, CLAUDE_NAMES) ?? []);
}

/** The text of each file, and then of the files that they import. One that cannot be used is skipped with a warning. */
export async function readInstructions(files: string[], reading: Reading): Promise<Instructions[]> {
  const found: Instructions[] = [];
  const queue = [...files];
  let room = reading.maxBytes;
  // The loop also visits the imports that it adds to the queue.
  for (const path of queue) {
    try {
      const real = realPath(path);
      if (reading.given.has(real)) continue;
      await checkAllowed(path, real, reading);
      if (room <= 0)
        throw new Error(`the instructions of a folder may take ${formatBytes(reading.maxBytes)} in all. Shorten them.`);
      // The room is counted in UTF-8 with LF. UTF-16 with CRLF takes up to four times as much.
      const bytes = Buffer.from(asText(readRange(real, 0, 4 * room + OPENING_BYTES), "it"));
      const text = headOf(bytes, room).toString().trim();
      const note = undecodedNote(path, text);
      if (note) reading.warn(note);
      const isCut = bytes.length > room;
      if (isCut) reading.warn(`Only the first ${formatBytes(room)} of ${path} are used. Shorten it.`);
      room -= bytes.length;
      reading.given.add(real);
      if (text) found.push({ path, text: isCut ? `${text}\n[The file goes on.]` : text });
      if (reading.repository && !isAgentsFile(path)) queue.push(...importsOf(text, dirname(real), reading.policy));
    } catch (error) {
      reading.warn(`Skipped ${path}: ${messageOf(error)}`);
    }
  }
  return found;
}

async function checkAllowed(path: string, real: string, { repository, policy }: Reading): Promise<void> {
  if (!repository) return;
  if (!isInside(real, repository)) throw new Error("it leads outside the repository.");
  if (looksSecret(real)) throw new Error("it leads to a file that may hold secrets.");
  // A person who starts the agent in or below a folder wants its AGENTS.md, even if a rule keeps tools from reading it.
  if (path === real && isAgentsFile(path) && isInside(policy.places.folder, dirname(path))) return;
  const hasPatterns = [...policy.rules.deny, ...policy.rules.ask].some(({ pattern }) => pattern);
  const patterns = hasPatterns ? await import("../../policy/file-patterns.ts") : undefined;
  if ([path, real].some(hiddenPaths({ ...policy, patterns }))) throw new Error("the rules keep it from being read.");
}

/** The files that `@path` names outside code. Any other word with an @, such as a package, is just text. */
function importsOf(text: string, folder: string, { places }: Policy): string[] {
  return [...text.replace(CODE, " ").matchAll(IMPORT)].flatMap(([, written = ""]) => {
    const name = written.replaceAll("\\ ", " ").replace(/^~(?=\/)/, () => places.home);
    return [name, name.replace(/[.,;:!?)]{1,4}$/, "")].map((each) => resolve(folder, each)).find(isFile) ?? [];
  });
}
