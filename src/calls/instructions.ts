/** Finds the instructions that go with a call's result, because it touched a place that has its own. */
import type { Instructions } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import { redact } from "../core/secrets.ts";
import { toolPath } from "../store/paths.ts";
import type { ValidCall } from "./permit.ts";

export interface InstructionScope {
  folder: string;
  secrets: string[];
  /** All that apply to a real path, and are not in the system prompt. */
  instructionsFor(path: string): Promise<Instructions[]>;
  /** True if the model is still shown this text with an earlier result. */
  showsInstructions(text: string): boolean;
}

/** Those that the model does not have. They must be recorded before the next call's are looked for. */
export async function newInstructions(scope: InstructionScope, { tool, args }: ValidCall): Promise<Instructions[]> {
  const subject = tool.subject?.(args);
  const path = subject && "path" in subject && attempt(() => toolPath(subject.path, scope.folder));
  return (path ? await scope.instructionsFor(path) : [])
    .map((each) => ({ ...each, text: redact(each.text, scope.secrets) }))
    .filter(({ text }) => !scope.showsInstructions(text));
}
