/** What people have written for the agent, as features of a turn: AGENTS.md files and skills. */
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import instructions from "../../prompts/instructions.md?raw";
import loadedSkill from "../../prompts/notes/skill.md?raw";
import skillsPrompt from "../../prompts/skills.md?raw";
import description from "../../prompts/tools/load_skill.md?raw";
import { findSkills, type Skill } from "../context/skills.ts";
import { attempt, messageOf } from "../core/errors.ts";
import { formatBytes } from "../core/format.ts";
import { decode, fill, paragraphs } from "../core/text.ts";
import { defineTool, parameters, type Tool } from "../core/tool.ts";
import { looksSecret } from "../policy/places.ts";
import { isInside, realPath } from "../store/files.ts";
import { configPath } from "../store/paths.ts";
import { foldersFromRepositoryRoot } from "../store/repository.ts";
import { headOf } from "../tools/guard.ts";
import type { Feature, Turn } from "./state.ts";

const INSTRUCTION_NAMES = ["AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"];
const MAX_INSTRUCTION_BYTES = 32 * 1024;

/** The AGENTS.md beside config.yaml, then each from the repository's root down to the working folder. */
export const instructionsFeature: Feature = (turn) => {
  const folders = foldersFromRepositoryRoot(turn.folder);
  const own = dirname(turn.runtime.paths.configFile);
  const texts = [...new Set([own, ...folders])].map((folder) => {
    const path = INSTRUCTION_NAMES.map((name) => join(folder, name)).find((each) =>
      attempt(() => statSync(each, { throwIfNoEntry: false })?.isFile()),
    );
    try {
      const text = path && readInstructions(path, folder === own ? undefined : folders[0], turn);
      return text && fill(instructions, { path: path ?? "", text });
    } catch (error) {
      turn.warnOnce(`Skipped ${path}: ${messageOf(error)}`);
      return "";
    }
  });
  return { sections: { "AGENTS.md": paragraphs(...texts) } };
};

function readInstructions(path: string, repository: string | undefined, turn: Turn): string {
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
  turn.warnOnce(`Only the first ${formatBytes(MAX_INSTRUCTION_BYTES)} of ${path} are used. Shorten it.`);
  return `${text}\n[The file goes on.]`;
}

/** Names and descriptions in the prompt, and the tool that gives a skill's body. */
export const skillsFeature: Feature = async ({ runtime: { paths }, config, folder, options, warnOnce }) => {
  if (options.access === "none" || options.child?.tools.includes("load_skill") === false) return undefined;
  const chain = foldersFromRepositoryRoot(folder);
  const configured = config.skills.map((path) => configPath(path, paths));
  for (const path of configured)
    if (!statSync(path, { throwIfNoEntry: false })) warnOnce(`The skills folder ${path} does not exist.`);
  const skills = await findSkills(
    [
      ...chain
        .filter((each) => each !== paths.home)
        .reverse()
        .map((each) => ({ path: join(each, ".agents/skills"), confinedTo: chain[0] })),
      ...[...configured, join(paths.home, ".agents/skills")].map((path) => ({ path })),
    ],
    warnOnce,
  );
  if (!skills.length) return undefined;
  const list = skills.map((skill) => `- ${skill.name}: ${skill.description}`).join("\n");
  return {
    tools: [loadSkill(skills)],
    sections: { skills: fill(skillsPrompt, { list }) },
    readable: skills.map((skill) => skill.folder),
  };
};

const loadSkill = (skills: Skill[]): Tool =>
  defineTool<{ name: string }>({
    name: "load_skill",
    description: fill(description),
    parameters: parameters({ name: { type: "string" } }, "name"),
    effect: "read",
    run({ name }) {
      const skill = skills.find((each) => each.name.toLowerCase() === name.toLowerCase());
      if (!skill)
        throw new Error(`There is no skill "${name}". The skills are: ${skills.map((each) => each.name).join(", ")}.`);
      return fill(loadedSkill, { body: skill.body, folder: skill.folder });
    },
  });
