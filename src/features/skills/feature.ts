/** Skills, as a feature of a turn. */
import { statSync } from "node:fs";
import { join } from "node:path";
import loadedSkill from "../../../prompts/notes/skill.md?raw";
import skillsPrompt from "../../../prompts/skills.md?raw";
import description from "../../../prompts/tools/load_skill.md?raw";
import { asObject, asString, parseJson } from "../../core/json.ts";
import type { Reminder } from "../../core/reminder.ts";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type Tool } from "../../core/tool.ts";
import { configPath } from "../../store/paths.ts";
import { foldersFromRepositoryRoot } from "../../store/repository.ts";
import type { Feature } from "../../turn/types.ts";
import { findSkills, type Skill } from "./find-skills.ts";

/** Names and descriptions in the prompt, and the tool that gives a skill's body. */
export const skillsFeature: Feature = {
  async contribute({ runtime: { paths }, config, folder, options, warnOnce }) {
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
      reminders: [loadedSkills],
      sections: { skills: fill(skillsPrompt, { list }) },
      readable: skills.map((skill) => skill.folder),
    };
  },
};

const loadedSkills: Reminder = {
  label: "Skills that were loaded (call load_skill again before you go on with what they cover)",
  items: (rounds, earlier) => [
    ...earlier,
    ...rounds
      .flatMap(({ calls }) => calls)
      .filter(({ call, result }) => call.name === "load_skill" && result && !result.status)
      .map(({ call }) => asString(asObject(parseJson(call.arguments)).name)),
  ],
};

const loadSkill = (skills: Skill[]): Tool =>
  defineTool<{ name: string }>({
    name: "load_skill",
    description: fill(description),
    parameters: parameters({ name: { type: "string" } }, "name"),
    effect: "read",
    isLasting: true,
    run({ name }) {
      const skill = skills.find((each) => each.name.toLowerCase() === name.toLowerCase());
      if (!skill)
        throw new Error(`There is no skill "${name}". The skills are: ${skills.map((each) => each.name).join(", ")}.`);
      return fill(loadedSkill, { body: skill.body, folder: skill.folder });
    },
  });
