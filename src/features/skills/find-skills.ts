/** Finds skills in the common SKILL.md format. */
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, messageOf } from "../../core/errors.ts";
import { asObject, asString } from "../../core/json.ts";
import { oneLine } from "../../core/text.ts";
import { namesIn } from "../../store/files.ts";
import { readText } from "../../store/read.ts";
import { isInside, realPath } from "../../store/real-path.ts";

export interface Skill {
  name: string;
  description: string;
  body: string;
  file: string;
  /** A real path. */
  folder: string;
  /** It has `disable-model-invocation`, so only a person may start it. */
  isForPersonOnly: boolean;
}

export interface SkillFolder {
  path: string;
  /** A repository's skills count only if their real paths are inside it. */
  confinedTo?: string;
}

const MAX_SKILL_BYTES = 256 * 1024;
const LONGEST_DESCRIPTION = 1024;

/** The skills in these folders, by name. The first of a name wins, and a broken one costs one warning. */
export async function findSkills(folders: SkillFolder[], warn: (text: string) => void): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  const seen = new Set<string>();
  const readFolders = new Set<string>();
  for (const { path, confinedTo } of folders) {
    const names = attempt(() => namesIn(path)) ?? [];
    for (const file of names.length ? [path, ...names.map((name) => join(path, name))].flatMap(skillFileIn) : []) {
      if (seen.has(file)) continue;
      seen.add(file);
      try {
        const folder = realPath(dirname(file));
        if (confinedTo && ![realPath(file), folder].every((each) => isInside(each, confinedTo)))
          throw new Error("it leads outside the repository");
        // One skills folder is often a link to the other.
        if (readFolders.has(folder)) continue;
        readFolders.add(folder);
        const skill = await readSkill(file, folder, warn);
        if (!skills.has(skill.name.toLowerCase())) skills.set(skill.name.toLowerCase(), skill);
      } catch (error) {
        warn(`Skipped the skill ${file}: ${messageOf(error)}`);
      }
    }
  }
  return [...skills.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function skillFileIn(folder: string): string[] {
  const name = attempt(() => namesIn(folder))?.find((each) => each.toLowerCase() === "skill.md");
  return name ? [join(folder, name)] : [];
}

async function readSkill(file: string, folder: string, warn: (text: string) => void): Promise<Skill> {
  const text = statSync(file).isFile() ? (readText(file, MAX_SKILL_BYTES, warn) ?? "") : "";
  const [header, frontMatter] = /^\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|$)/s.exec(text) ?? [];
  if (!header || !frontMatter) throw new Error("it must start with name and description between two --- lines.");
  const description = await fieldOf(frontMatter, "description");
  const isForPersonOnly = /^(true|yes|on|1)\b/i.test(await fieldOf(frontMatter, "disable-model-invocation"));
  if (!description && !isForPersonOnly) throw new Error("it has no description.");
  return {
    name: oneLine((await fieldOf(frontMatter, "name")) || basename(dirname(file)), 64),
    description: oneLine(description, LONGEST_DESCRIPTION),
    body: text.slice(header.length).trim(),
    file: join(folder, basename(file)),
    folder,
    isForPersonOnly,
  };
}

/**
 * Each field is read by itself, and to the letter if need be: people
 * put colons and # in them without quotes.
 */
async function fieldOf(frontMatter: string, key: string): Promise<string> {
  const written = new RegExp(`^["']?${key}["']?[ \\t]*:(.*(?:\\n(?:[ \\t].*)?$)*)`, "im").exec(frontMatter)?.[1] ?? "";
  if (!/^\s*["'>|]/.test(written)) return written.trim();
  const { parseYaml } = await import("../../config/yaml.ts");
  return asString(
    attempt(() => asObject(parseYaml(`value: ${written.trimStart()}`, key).value).value) ?? written,
  ).trim();
}
