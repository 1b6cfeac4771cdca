/** Skills, as a feature of a turn. */
import loadedSkill from "../../../prompts/notes/skill.md?raw";
import skillsPrompt from "../../../prompts/skills.md?raw";
import description from "../../../prompts/tools/load_skill.md?raw";
import { asObject, asString, parseJson } from "../../core/json.ts";
import type { Reminder } from "../../core/reminder.ts";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type Tool } from "../../core/tool.ts";
import type { Feature } from "../../turn/types.ts";
import { findSkills } from "./find-skills.ts";
import type { Skill } from "./read-skill.ts";

/** Names and descriptions in the prompt, and the tool that gives a skill's body. */
export const skillsFeature: Feature = {
  async contribute(setup) {
    const { options } = setup;
    if (options.access === "none" || options.child?.tools.includes("load_skill") === false) return undefined;
    const skills = await findSkills(setup);
    if (!skills.length) return undefined;
    // The person may start any skill, and the model then needs its files.
    const forAll = { reminders: [loadedSkills, startedSkills], readable: skills.map((skill) => skill.folder) };
    const offered = skills.filter(({ isForPersonOnly }) => !isForPersonOnly);
    if (!offered.length) return forAll;
    const list = offered.map((skill) => `- ${skill.name}: ${skill.description}`).join("\n");
    return { ...forAll, tools: [loadSkill(offered)], sections: { skills: fill(skillsPrompt, { list }) } };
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

/** These are named with their files, because load_skill does not offer a skill that only a person may start. */
const startedSkills: Reminder = {
  label: "Skills that the user loaded (read the file again before you go on with what they cover)",
  items: (_, earlier, messages) => [
    ...earlier,
    ...messages.flatMap(({ skill }) => (skill ? `${skill.name} (${skill.file})` : [])),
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
