/** Reads a skill in the common SKILL.md format. */
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { asObject, asString } from "../../core/json.ts";
import { oneLine } from "../../core/text.ts";
import { readText } from "../../store/read.ts";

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

const MAX_SKILL_BYTES = 256 * 1024;
const LONGEST_DESCRIPTION = 1024;

/** `folder` is the real path of the file's folder. Throws if the file is no skill. */
export async function readSkill(file: string, folder: string, warn: (text: string) => void): Promise<Skill> {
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

/** People write colons and # in a value without quotes, so only a quoted value or a block is read as YAML. */
async function fieldOf(frontMatter: string, key: string): Promise<string> {
  const written = new RegExp(`^["']?${key}["']?[ \\t]*:(.*(?:\\n(?:[ \\t].*)?$)*)`, "im").exec(frontMatter)?.[1] ?? "";
  if (!/^\s*["'>|]/.test(written)) return written.trim();
  const { parseYaml } = await import("../../config/yaml.ts");
  return asString(
    attempt(() => asObject(parseYaml(`value: ${written.trimStart()}`, key).value).value) ?? written,
  ).trim();
}
