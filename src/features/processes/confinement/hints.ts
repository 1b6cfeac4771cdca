/** Tells the model when a failure looks like the sandbox's doing. */
import readOnlyNote from "../../../../prompts/notes/sandbox-read-only.md?raw";
import refusedNote from "../../../../prompts/notes/sandbox-refused.md?raw";
import { fill } from "../../../core/text.ts";
import type { SandboxPolicy } from "../../../process/sandbox/policy.ts";
import { SYSTEM_FOLDERS } from "../../../process/sandbox/system-folders.ts";
import { isInAny } from "../../../store/path-lists.ts";

const NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|resolve (host|proxy)|name resolution|network is unreachable|connection refused|(failed to|could not|couldn't) connect/i;
const FILES = /EROFS|EACCES|EPERM|EBUSY|read-only file system|permission denied|operation not permitted|resource busy/i;
const MISSING = /^.*(ENOENT|no such file|not found).*$/gim;

function causeOf(output: string, { network, read, write, temporary }: SandboxPolicy): string | undefined {
  if (!network && NETWORK.test(output)) return "it has no network, and reaches only servers started in it";
  if (FILES.test(output)) return "it guards secrets, .git, unix sockets and all outside the working folder";
  const isUnseen = (path: string): boolean => !isInAny(path, [...SYSTEM_FOLDERS, ...read, ...write, temporary]);
  const paths = (output.match(MISSING) ?? []).flatMap((line) => line.match(/(?<![\w./])\/[^\s'":,]+/g) ?? []);
  return paths.some(isUnseen) ? "it hides the home folder and other projects" : undefined;
}

/** A note for the end of a failed command's output, or "". */
export function hintFor(output: string, policy: SandboxPolicy, mayAsk: boolean): string {
  const cause = causeOf(output, policy);
  return cause ? fill(mayAsk ? refusedNote : readOnlyNote, { cause }) : "";
}
