/** A logged message as the person wrote it. The log holds it with all that was added for the model. */
import type { UserEntry } from "./entries.ts";
import { ownCommandIn } from "./own-command.ts";

/** Stored logs hold these forms, so they must always be understood. */
const AUTOMATIC_NOTE = /^\[Automatic .*\](\n\n|$)/;
const FIRST_FILE = /(?:^|\n\n)(?=<file name=".*">\n)/;
const FILE_NAME = /(?<=^|\n<\/file>\n\n)<file name="(.*)">\n/g;

export const attachment = (name: string, content: string): string =>
  `<file name=${JSON.stringify(name)}>\n${content}\n</file>`;

/** Where the attached files start. They are always at the end of a message. */
function filesStart({ text, origin }: UserEntry): number {
  const start = !origin && text.endsWith("\n</file>") ? text.search(FIRST_FILE) : -1;
  return start < 0 ? text.length : start;
}

/** The names of the files that were attached to a message. */
export const attachedNames = (entry: UserEntry): string[] =>
  [...entry.text.slice(filesStart(entry)).trimStart().matchAll(FILE_NAME)].map(([, name = ""]) =>
    name.replace(/\\(["\\])/g, "$1"),
  );

/** What titles, pickers, recall and replays show. A message that is only files goes by their names. */
export function asWritten(entry: UserEntry): string {
  const { text, origin, skill } = entry;
  if (skill) return skill.typed;
  const own = ownCommandIn(entry);
  if (own) return `!${own.command}`;
  if (origin) return text.replace(AUTOMATIC_NOTE, "");
  const mentions = (): string[] => attachedNames(entry).map((name) => `@${name}`);
  return text.slice(0, filesStart(entry)) || mentions().join(" ");
}
