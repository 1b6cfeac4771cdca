/** Finds the instructions to add to a call's result, when the call touched a folder that has instructions of its own. */
import type { Instructions } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import { redact } from "../core/secrets.ts";
import { toolPath } from "../store/paths.ts";
import type { ValidCall } from "./checked-call.ts";

export interface InstructionScope {
  folder: string;
  secrets: string[];
  /** The instructions that apply to a real path and are not in the system prompt. */
  instructionsFor(path: string): Promise<Instructions[]>;
  /** True if the model is still shown this text with an earlier result. */
  showsInstructions(text: string): boolean;
}

/** The instructions that the model has not been shown. Record them before asking about the next call, or they repeat. */
export async function newInstructions(scope: InstructionScope, { tool, args }: ValidCall): Promise<Instructions[]> {
  const subject = tool.subject?.(args);
  const path = subject && "path" in subject && attempt(() => toolPath(subject.path, scope.folder));
  return (path ? await scope.instructionsFor(path) : [])
    .map((each) => ({ ...each, text: redact(each.text, scope.secrets) }))
    .filter(({ text }) => !scope.showsInstructions(text));
}
