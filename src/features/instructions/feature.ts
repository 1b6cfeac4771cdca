/** AGENTS.md files, as a feature of a turn. */
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import instructions from "../../../prompts/instructions.md?raw";
import { attempt, messageOf } from "../../core/errors.ts";
import { formatBytes } from "../../core/format.ts";
import { decode, fill, paragraphs } from "../../core/text.ts";
import { looksSecret } from "../../policy/places.ts";
import { isInside, realPath } from "../../store/real-path.ts";
import { foldersFromRepositoryRoot } from "../../store/repository.ts";
import { headOf } from "../../tools/guard.ts";
import type { Feature, Setup } from "../../turn/types.ts";

const INSTRUCTION_NAMES = ["AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"];
const MAX_INSTRUCTION_BYTES = 32 * 1024;

/** The AGENTS.md beside config.yaml, then each from the repository's root down to the working folder. */
export const instructionsFeature: Feature = {
  contribute(setup) {
    const folders = foldersFromRepositoryRoot(setup.folder);
    const own = dirname(setup.runtime.paths.configFile);
    const texts = [...new Set([own, ...folders])].map((folder) => {
      const path = INSTRUCTION_NAMES.map((name) => join(folder, name)).find((each) =>
        attempt(() => statSync(each, { throwIfNoEntry: false })?.isFile()),
      );
      try {
        const text = path && readInstructions(path, folder === own ? undefined : folders[0], setup);
        return text && fill(instructions, { path: path ?? "", text });
      } catch (error) {
        setup.warnOnce(`Skipped ${path}: ${messageOf(error)}`);
        return "";
      }
    });
    return { sections: { "AGENTS.md": paragraphs(...texts) } };
  },
};

function readInstructions(path: string, repository: string | undefined, setup: Setup): string {
  const real = realPath(path);
  if (repository && !isInside(real, repository)) throw new Error("it leads outside the repository.");
  if (repository && looksSecret(real)) throw new Error("it leads to a file that may hold secrets.");
  const file = openSync(real, "r");
  const buffer = Buffer.allocUnsafe(MAX_INSTRUCTION_BYTES + 1);
  const bytes = buffer.subarray(0, readSync(file, buffer));
  closeSync(file);
  if (bytes.includes(0)) throw new Error("it is not UTF-8 text. Save it as UTF-8.");
  const text = decode(headOf(bytes, MAX_INSTRUCTION_BYTES)).replace(/\r\n?/g, "\n").trim();
  if (bytes.length <= MAX_INSTRUCTION_BYTES) return text;
  setup.warnOnce(`Only the first ${formatBytes(MAX_INSTRUCTION_BYTES)} of ${path} are used. Shorten it.`);
  return `${text}\n[The file goes on.]`;
}
