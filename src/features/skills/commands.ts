/** Skills as slash commands, for any front end that has those. */
import loadedSkill from "../../../prompts/notes/skill.md?raw";
import started from "../../../prompts/notes/skill-started.md?raw";
import { fill, paragraphs } from "../../core/text.ts";
import { realPath } from "../../store/real-path.ts";
import type { Caller } from "../../turn/caller.ts";
import type { Question } from "../../turn/message.ts";
import { configFlags } from "../../turn/setup.ts";
import { findSkills } from "./find-skills.ts";
import type { Skill } from "./read-skill.ts";

export interface SkillCommand {
  /** One word in lower case, without the slash. */
  name: string;
  description: string;
  /** The message that starts the skill with these arguments. */
  expand(argument: string): Question;
}

const PLACEHOLDER = /\$ARGUMENTS\b/;

/** A command for each skill, read afresh. A broken skill is left out silently, as the next turn warns of it. */
export async function skillCommands({
  runtime,
  options,
}: Pick<Caller, "runtime" | "options">): Promise<SkillCommand[]> {
  const { config } = await runtime.loadConfig(configFlags(options));
  const folder = realPath(options.folder ?? runtime.folder);
  return (await findSkills({ runtime, config, folder, warnOnce() {} })).map(commandOf);
}

function commandOf(skill: Skill): SkillCommand {
  const name = skill.name.toLowerCase().replace(/[\s/\p{C}]+/gu, "-");
  return {
    name,
    description: skill.description,
    expand(argument) {
      const parts = skill.body.split(PLACEHOLDER);
      return {
        text: paragraphs(
          fill(started, { name: skill.name }),
          fill(loadedSkill, { body: parts.join(argument), folder: skill.folder }),
          parts.length === 1 && argument,
        ),
        skill: { name: skill.name, file: skill.file, typed: `/${name} ${argument}`.trimEnd() },
      };
    },
  };
}
