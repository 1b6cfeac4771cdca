/** A command that the person ran with `!`. The log holds it and its output as one message to the model. */
import ran from "../../prompts/notes/ran.md?raw";
import type { UserEntry } from "./entries.ts";
import { fill } from "./text.ts";

/** Stored logs hold this form, so it must always be understood. */
const MESSAGE = /^!(.*?)\n\n<output>\n(.*)\n<\/output>\n/s;

export const ownCommandMessage = (command: string, output: string): string =>
  fill(ran, { command, output: output.trimEnd() });

/** The command and the output in a message, if it is such a one. */
export function ownCommandIn({ origin, text }: Pick<UserEntry, "origin" | "text">) {
  const [, command, output = ""] = (origin === "shell" && MESSAGE.exec(text)) || [];
  return command === undefined ? undefined : { command, output };
}
