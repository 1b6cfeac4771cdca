/** AGENTS.md and CLAUDE.md files, as a feature of a turn. */
import { dirname } from "node:path";
import instructions from "../../../prompts/instructions.md?raw";
import folderInstructions from "../../../prompts/notes/folder-instructions.md?raw";
import type { Instructions } from "../../core/entries.ts";
import type { Reminder } from "../../core/reminder.ts";
import { fill, paragraphs } from "../../core/text.ts";
import { foldersFromRepositoryRoot } from "../../store/project.ts";
import { isInside } from "../../store/real-path.ts";
import type { Feature } from "../../turn/types.ts";
import { instructionFilesIn, MAX_INSTRUCTION_BYTES, readInstructions } from "./read-instructions.ts";

/**
 * The prompt holds the instructions beside config.yaml, then those from the repository's root down to the working
 * folder. Those further down come with a call's result, so that the prompt never changes.
 */
export const instructionsFeature: Feature = {
  contribute({ runtime, folder: workingFolder, warnOnce: warn }) {
    const inPrompt = new Set<string>();
    return {
      reminders: [givenInstructions],
      async sections(policy) {
        const folders = foldersFromRepositoryRoot(workingFolder);
        const own = dirname(runtime.paths.configFile);
        const found: Instructions[] = [];
        for (const folder of new Set([own, ...folders])) {
          const repository = folder === own ? undefined : folders[0];
          const reading = { repository, policy, given: inPrompt, maxBytes: MAX_INSTRUCTION_BYTES, warn };
          found.push(...(await readInstructions(instructionFilesIn(folder), reading)));
        }
        return { "AGENTS.md": paragraphs(...found.map((each) => fill(instructions, { ...each }))) };
      },
      async instructionsFor(touched, policy, room) {
        const given = new Set(inPrompt);
        const maxBytes = Math.min(room, MAX_INSTRUCTION_BYTES);
        const found: Instructions[] = [];
        for (const folder of levelsBelow(workingFolder, touched)) {
          const files = instructionFilesIn(folder);
          if (!files.length) continue;
          const [repository = folder] = foldersFromRepositoryRoot(folder);
          // A call on the file itself shows its text already.
          for (const { path, text } of await readInstructions(files, { repository, policy, given, maxBytes, warn }))
            if (path !== touched) found.push({ path, text: fill(folderInstructions, { path, folder, text }) });
        }
        return found;
      },
    };
  },
};

/** For /a and /a/b/c, this is /a/b and /a/b/c. It is empty for a path outside the folder. */
const levelsBelow = (folder: string, path: string): string[] =>
  path !== folder && isInside(path, folder) ? [...levelsBelow(folder, dirname(path)), path] : [];

const givenInstructions: Reminder = {
  label: "Instructions that were given (read them again before you change files in their folders)",
  items: (rounds, earlier) => [
    ...earlier,
    ...rounds
      .flatMap(({ calls }) => calls)
      .flatMap(({ result }) => result?.instructions ?? [])
      .map(({ path }) => path),
  ],
};
