/** A fork's log names saved output where the original keeps it. The fork has its own copy of each file. */
import { existsSync } from "node:fs";

const OUTPUT_FOLDER = /^(.*\/sessions\/)([^/]+)(?:\/agents\/[^/]+)?\/output\/[^/]+$/s;
const SAVED_FILE = /^[^/\s]+(\/(?:agents\/[^/\s]+\/)?output\/[\w-]+\.txt)/;

/**
 * Makes each path to another session's saved output lead to our copy of that file, where we have one.
 * `ownFile` is any path in our output folder. The names of saved files are unique, so an equal name is a copy.
 */
export function towardsOwnCopies(ownFile: string): (text: string) => string {
  const [, sessions, own] = OUTPUT_FOLDER.exec(ownFile) ?? [];
  const redirect = (rest: string, index: number): string =>
    index
      ? rest.replace(SAVED_FILE, (path, file) => (existsSync(`${sessions}${own}${file}`) ? own + file : path))
      : rest;
  return (text) => (sessions && text.includes(sessions) ? text.split(sessions).map(redirect).join(sessions) : text);
}
