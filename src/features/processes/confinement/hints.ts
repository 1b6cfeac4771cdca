/** Tells the model when a failure looks like the sandbox's doing. */
import readOnlyNote from "../../../../prompts/notes/sandbox-read-only.md?raw";
import refusedNote from "../../../../prompts/notes/sandbox-refused.md?raw";
import { fill } from "../../../core/text.ts";
import type { SandboxPolicy } from "../../../process/sandbox/policy.ts";
import { isInside } from "../../../store/real-path.ts";

const NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|resolve (host|proxy)|name resolution|network is unreachable|connection refused|(failed to|could not|couldn't) connect/i;
const FILES = /EROFS|EACCES|EPERM|EBUSY|read-only file system|permission denied|operation not permitted|resource busy/i;
const MISSING = /^.*(ENOENT|no such file|not found).*$/gim;

function causeOf(output: string, { network, read, write, temporary }: SandboxPolicy): string | undefined {
  if (!network && NETWORK.test(output)) return "it has no network, and reaches only servers started in it";
  if (FILES.test(output)) return "it guards secrets, .git, unix sockets and all outside the working folder";
  const isUnseen = (path: string): boolean =>
    !/^\/(usr|s?bin|etc|lib)\//.test(path) && ![...read, ...write, temporary].some((each) => isInside(path, each));
  const paths = (output.match(MISSING) ?? []).flatMap((line) => line.match(/(?<![\w./])\/[^\s'":,]+/g) ?? []);
  return paths.some(isUnseen) ? "it hides the home folder and other projects" : undefined;
}

/** A note for the end of a failed command's output, or "". */
export function hintFor(output: string, policy: SandboxPolicy, mayAsk: boolean): string {
  const cause = causeOf(output, policy);
  return cause ? fill(mayAsk ? refusedNote : readOnlyNote, { cause }) : "";
}
