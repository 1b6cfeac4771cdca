/** Finds the skills that a working folder has. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, messageOf } from "../../core/errors.ts";
import { namesIn } from "../../store/files.ts";
import { configPath } from "../../store/paths.ts";
import { foldersFromRepositoryRoot } from "../../store/project.ts";
import { isInside, realPath } from "../../store/real-path.ts";
import type { Setup } from "../../turn/types.ts";
import { readSkill, type Skill } from "./read-skill.ts";

type Search = Pick<Setup, "runtime" | "config" | "folder" | "warnOnce">;

interface SkillsFolder {
  path: string;
  /** A repository's skills count only if their real paths are inside it. */
  confinedTo?: string;
}

/** Every skill, sorted by name. The first of a name wins, and a broken one costs a warning. */
export async function findSkills(search: Search): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  const readFolders = new Set<string>();
  for (const { path, confinedTo } of skillsFolders(search)) {
    for (const file of skillFilesIn(path)) {
      try {
        const folder = realPath(dirname(file));
        if (confinedTo && ![realPath(file), folder].every((each) => isInside(each, confinedTo)))
          throw new Error("it leads outside the repository");
        // One skills folder is often a link to the other.
        if (readFolders.has(folder)) continue;
        readFolders.add(folder);
        const skill = await readSkill(file, folder, search.warnOnce);
        if (!skills.has(skill.name.toLowerCase())) skills.set(skill.name.toLowerCase(), skill);
      } catch (error) {
        search.warnOnce(`Skipped the skill ${file}: ${messageOf(error)}`);
      }
    }
  }
  return [...skills.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** From the working folder up to the repository's root, then those that the config names, then the person's own. */
function skillsFolders({ runtime: { paths }, config, folder, warnOnce }: Search): SkillsFolder[] {
  const usualIn = (parent: string): string[] => [join(parent, ".agents/skills"), join(parent, ".claude/skills")];
  const levels = foldersFromRepositoryRoot(folder);
  const inRepository = levels.toReversed().flatMap((level) => (level === paths.home ? [] : usualIn(level)));
  const configured = config.skills.map((path) => configPath(path, paths));
  for (const path of configured) if (!existsSync(path)) warnOnce(`The skills folder ${path} does not exist.`);
  return [
    ...inRepository.map((path) => ({ path, confinedTo: levels[0] })),
    ...[...configured, ...usualIn(paths.home)].map((path) => ({ path })),
  ];
}

/** The SKILL.md of the folder itself and of each folder in it, in any letter case. */
function skillFilesIn(folder: string): string[] {
  const list = (path: string): string[] => attempt(() => namesIn(path)) ?? [];
  const skillFile = (path: string, names: string[]): string | [] => {
    const name = names.find((each) => each.toLowerCase() === "skill.md");
    return name ? join(path, name) : [];
  };
  const names = list(folder);
  const inner = names.map((name) => join(folder, name));
  return [skillFile(folder, names), ...inner.map((path) => skillFile(path, list(path)))].flat();
}
